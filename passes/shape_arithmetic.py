"""x"""

from ..driver.rules import RuleSet

RULES = RuleSet()
