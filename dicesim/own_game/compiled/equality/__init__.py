"""Makes compiled code mean what plain Python means, or stop.

Every compiled value equals the plain one, though its type may be wider: a bool may be held as an int, and an
int as a float. That is safe while ints fit in 64 bits, floats that may be ints stay under 2**53, nothing is
NaN, and no operation looks at a number's type. An operation that is not known to keep this true is refused
when compiling. One that breaks it for some values is checked as it runs.
"""
