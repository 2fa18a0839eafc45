"""`select`: which items or talkers would work best?"""
