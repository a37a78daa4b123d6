"""Paths into the folder `shared` beside the checkout, which holds upstream's CRDs and the example cases."""

from tests.support import ROOT, Unavailable

SHARED = ROOT.parent / "shared"


def path(*parts):
    """A path in ../shared. Without that folder, the calling test is skipped."""
    if not SHARED.is_dir():
        raise Unavailable("there is no folder ../shared beside the checkout, with upstream's CRDs and the cases")
    return SHARED.joinpath(*parts)


def glob(pattern):
    """The matching paths, sorted, for `parametrize`. Without ../shared there are none, and pytest skips the test."""
    return sorted(SHARED.glob(pattern))
