import shutil
import socket
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import accentadapt as aa
from accentadapt.papers.tan2021_data import SHA256, download

COEFFICIENTS = {
    "group × sound, English": 0.0416,
    "group × sound, Swedish": -0.0332,
    "group × sound, Swedish: p": 0.103,
    "language × group × sound": -0.0374,
    "rating on posterior": 1.271,
    "with by-participant slopes, English effect: p": 0.067,
    "observer accuracy, English: exposure": 0.727,
    "observer accuracy, Swedish: exposure": 0.873,
    "ratings against identification: effective df": 1.0,
}
BOOTSTRAP = [57.9, 89.1, 43.1, 0.5, 27.8, 5.8, 39.0, 1.0]


def test_tan2021_gives_the_recomputed_figures(shared, open_report):
    result = aa.reproduce("tan2021", shared / "data" / "tan2021")
    ours = result.claims.set_index("claim")["ours"]
    assert dict(ours[list(COEFFICIENTS)]) == pytest.approx(COEFFICIENTS, abs=0.002)
    assert list(ours.filter(like="bootstrap")) == pytest.approx(BOOTSTRAP, abs=5)
    assert result.claims["holds"].dropna().all()
    assert "Figure 4" in open_report(result).inner_text("main")


def test_hosier_bicknell_says_what_is_simulated(open_report):
    result = aa.reproduce("hosier-bicknell")
    assert result.claims["holds"][-3:].all() and len(result.claims) == 21
    assert "simulated example" in result.title and "Simulated participants" in open_report(result).inner_text("main")


@contextmanager
def serving(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_downloads_are_checked_and_kept(shared, tmp_path):
    with serving(shared / "data" / "tan2021") as url:
        folder = download(url, tmp_path / "cache")
    assert all((folder / name).read_bytes() == (shared / "data" / "tan2021" / name).read_bytes() for name in SHA256)
    assert download(url, folder) == folder
    altered = shutil.copytree(folder, tmp_path / "altered")
    (altered / next(iter(SHA256))).write_text("changed")
    with serving(altered) as url, pytest.raises(aa.AccentAdaptError, match="hash"):
        download(url, tmp_path / "other")


def test_being_offline_is_a_clear_error(tmp_path):
    with socket.socket() as silent, pytest.raises(aa.AccentAdaptError, match=r"offline.*--data"):
        silent.bind(("127.0.0.1", 0))
        download(f"http://127.0.0.1:{silent.getsockname()[1]}/", tmp_path)
