"""Which of the conductor's sections a small window drops first: the lightest.

A section without a weight is required. The scan weighs the code that it quotes, on the same scale.
"""

from ensembra.sections import REQUIRED

ADVICE = 85
CODE_FOR_THE_PLAN = 90
EARLIER_PITFALLS = 90
EARLIER_ANSWERS = 95
LENSES = 95
CODE_ON_REQUEST = REQUIRED - 1
