"""`predict`: what does each exposure do to the test items?"""
