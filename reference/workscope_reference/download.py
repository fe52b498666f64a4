"""Fetching the publishers' files."""

import http.client
import os
import urllib.error
import urllib.request
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from workscope_reference.errors import ReferenceDataError
from workscope_reference.sources import Source

MIRROR_VARIABLE = "WORKSCOPE_REFERENCE_MIRROR"
TIMEOUT_SECONDS = 30


@dataclass
class Downloader:
    contact: str | None = None
    silent_hosts: set[str] = field(default_factory=set)
    """Behind a firewall that drops packets, each host is waited for once, not once a file."""

    def fetch(self, source: Source) -> bytes:
        """One attempt, at the publisher or else only at the mirror, which serves every file under its own name."""
        mirror = os.environ.get(MIRROR_VARIABLE)
        url = f"{mirror.rstrip('/')}/{source.name}" if mirror else source.url
        host = urlsplit(url).netloc
        if host in self.silent_hosts:
            raise ReferenceDataError(f"{host} does not answer")
        agent = f"workscope ({self.contact})" if self.contact else "workscope"
        try:
            request = urllib.request.Request(url, headers={"User-Agent": agent})
            with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
                content: bytes = response.read()
        except urllib.error.HTTPError as error:
            error.close()
            wants_contact = error.code == 403 and "bls.gov" in source.url and not self.contact
            hint = "; bls.gov may accept a request that has --contact YOUR_EMAIL" if wants_contact else ""
            raise ReferenceDataError(f"the server answered {error.code} {error.reason}{hint}") from error
        except (OSError, ValueError, http.client.HTTPException) as error:
            reason = getattr(error, "reason", error)
            if isinstance(reason, TimeoutError):
                self.silent_hosts.add(host)
            raise ReferenceDataError(f"the download failed ({reason})") from error
        return content
