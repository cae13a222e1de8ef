"""Files that are downloaded once into the user's cache."""

import gzip
import os
import zlib
from dataclasses import dataclass
from pathlib import Path

from scnetbench import InputError, cache_folder


@dataclass(frozen=True)
class Download:
    """A public file. One with no known checksum must be gzipped, so that gzip's own can stand in."""

    url: str
    sha256: str | None = None

    @property
    def path(self) -> Path:
        return cache_folder() / "data" / self.url.rpartition("/")[2]

    def problem_fetching(self) -> str | None:
        """Make sure that a whole copy is in the cache, or say what prevents it."""
        import pooch

        pooch.get_logger().setLevel("WARNING")
        damaged = "the copy in the cache is damaged, and " if self.path.exists() else ""
        try:
            pooch.retrieve(self.url, self.sha256, self.path.name, self.path.parent, progressbar=True)
        except OSError as error:
            return f"{damaged}the download failed: {error.strerror or type(error).__name__}"
        except ValueError:
            return "the download does not match its checksum"
        if self.sha256 is None and not _is_whole_gzip(self.path):
            self.path.unlink()
            return "the file was cut short or damaged, and has been removed"
        return None


def fetch(*downloads: Download) -> list[Path]:
    """The whole files, from the cache if they are there."""
    for at, download in enumerate(downloads):
        if problem := download.problem_fetching():
            wanted = [download, *(each for each in downloads[at + 1 :] if not each.path.exists())]
            raise InputError(
                f"Cannot get {download.path.name}: {problem}. Try again, or fetch\n"
                + "".join(f"  {each.url}\n" for each in wanted)
                + f"yourself and put {'them' if wanted[1:] else 'it'}, unchanged, in {download.path.parent}"
            )
    return [download.path for download in downloads]


def _is_whole_gzip(path: Path) -> bool:
    try:
        with gzip.open(path) as file:
            return file.seek(0, os.SEEK_END) > 0
    except (EOFError, gzip.BadGzipFile, zlib.error):
        return False
