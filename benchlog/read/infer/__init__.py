"""Working out what the numbers of a log mean, where no format says. Lines, tables and event files share these rules.

`names` guesses each number's role from its name. `interpret` then holds the counter, the clock, the times and the rates
against each other, and builds up a `Deduction`. `proof` gives the outcome: a figure, a doubt, or no figure.
"""
