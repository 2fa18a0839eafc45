"""`fit`: which parameters, and which listener, explain the responses?"""
