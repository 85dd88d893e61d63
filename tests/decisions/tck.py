"""Reads the cases of the DMN Technology Compatibility Kit."""

import math
from xml.etree import ElementTree

_XSI = "{http://www.w3.org/2001/XMLSchema-instance}"


def cases(folder):
    """Yields (model file, case id, inputs, expected values by decision)."""
    for file in sorted(folder.glob("*/*.xml")):
        root = ElementTree.parse(file).getroot()
        for case in root.findall("{*}testCase"):
            inputs = {node.get("name"): _value(node) for node in case.findall("{*}inputNode")}
            expected = {n.get("name"): _value(n.find("{*}expected")) for n in case.findall("{*}resultNode")}
            yield file.parent / root.findtext("{*}modelName"), case.get("id"), inputs, expected


def _value(node):
    if components := node.findall("{*}component"):
        return {component.get("name"): _value(component) for component in components}
    if (items := node.find("{*}list")) is not None:
        return [_value(item) for item in items]
    value = node.find("{*}value")
    if value is None or value.get(f"{_XSI}nil") == "true":
        return None
    readers = {"decimal": float, "double": float, "boolean": lambda text: text == "true"}
    return readers.get(value.get(f"{_XSI}type", "").partition(":")[2], str)(value.text)


def same(actual, expected):
    """The kit prints its numbers to about 15 digits."""
    if isinstance(expected, float):
        return type(actual) in (int, float) and math.isclose(actual, expected, rel_tol=1e-10)
    if type(actual) is not type(expected):
        return False
    if isinstance(expected, dict):
        return actual.keys() == expected.keys() and all(same(actual[key], expected[key]) for key in expected)
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(same, actual, expected))
    return actual == expected
