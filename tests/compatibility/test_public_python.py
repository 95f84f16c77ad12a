"""`moorage.backends` and `moorage.testing` keep their names, signatures and fields."""

import dataclasses
import inspect

import moorage.backends
import moorage.testing
from tests.compatibility.surface import assert_still_offered


def signature_lines(subject, function):
    for position, each in enumerate(inspect.signature(function).parameters.values(), 1):
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{subject}: parameter {position} is {each.name}"
        if each.kind is not each.POSITIONAL_ONLY:
            yield f"{subject}: takes {each.name}"
        if each.default is not each.empty:
            yield f"{subject}: {each.name} defaults to {'a function' if callable(each.default) else repr(each.default)}"
        elif each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"{subject}: requires {each.name}"


def class_lines(subject, cls):
    yield f"{subject}: class"
    bases = [base for base in cls.__mro__[1:] if base is Exception or base.__name__ in moorage.backends.__all__]
    yield from (f"{subject}: subclass of {base.__name__}" for base in bases)
    yield from (f"{subject}: requires subclasses to define {name}" for name in getattr(cls, "__abstractmethods__", ()))
    if dataclasses.is_dataclass(cls):
        yield from (f"{subject}: field {each.name}" for each in dataclasses.fields(cls))
        yield from signature_lines(subject, cls)
        return
    yield from (f"{subject}: attribute {name}" for name in inspect.get_annotations(cls) if not name.startswith("_"))
    if inspect.isfunction(cls.__init__):
        yield from signature_lines(subject, cls.__init__)
    if cls is moorage.backends.Backend:
        for name, method in inspect.getmembers(cls, inspect.isroutine):
            if not name.startswith("_"):
                yield f"{subject}.{name}: {'class method' if inspect.ismethod(method) else 'method'}"
                yield from signature_lines(f"{subject}.{name}", method)


def lines_of(subject, value):
    if inspect.ismodule(value):
        for name in getattr(value, "__all__", None) or defined_in(value):
            yield from lines_of(f"{subject}.{name}", getattr(value, name))
    elif inspect.isclass(value):
        yield from class_lines(subject, value)
    elif inspect.isfunction(value):
        yield f"{subject}: function"
        yield from signature_lines(subject, value)
    else:
        yield f"{subject}: is {value!r}"


def defined_in(module):
    return [name for name, value in vars(module).items() if not name.startswith("_") and not inspect.ismodule(value)]


def test_the_public_modules_keep_their_names_signatures_and_fields():
    modules = (moorage.backends, moorage.testing)
    assert_still_offered("python", (line for each in modules for line in lines_of(each.__name__, each)))


def test_the_public_modules_keep_their_exports():
    modules = (moorage.backends, moorage.testing)
    lines = (f"{module.__name__}.{name}: exported" for module in modules for name in module.__all__)
    assert_still_offered("exports", lines, whole=True)
