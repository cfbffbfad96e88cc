"""A mix of what Python programs do: parsing, compiling, objects, text and JSON."""

import ast
import collections
import difflib
import json
import pickle
import re
import textwrap
from fractions import Fraction

source = open(difflib.__file__).read()
for _ in range(24):
    tree = ast.parse(source)
    compile(ast.unparse(tree), "copy", "exec")
    words = collections.Counter(re.findall(r"\w+", source))
    json.loads(json.dumps(words, indent=1))
    pickle.loads(pickle.dumps(tree))
    lines = textwrap.wrap(source, 60)
    difflib.SequenceMatcher(None, lines[::2], lines[::3]).ratio()
    sum(Fraction(count, len(word)) for word, count in words.items())
