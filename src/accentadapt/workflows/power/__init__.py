"""`power`: how many participants?"""
