"""`compare`: do the predictions match the responses?"""
