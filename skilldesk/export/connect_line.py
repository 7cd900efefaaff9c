"""The line that takes a machine with only uv to a connected laptop."""

import shlex
from dataclasses import dataclass

from skilldesk.export.client_wheel import client_path, client_wheel
from skilldesk.protocol.signature import public_key

# The Pythons for which every platform has the embedding runtime.
_PYTHONS = "--python '>=3.11,<3.14'"


@dataclass(frozen=True)
class ConnectLine:
    signing_secret: str
    collection: str = ""
    has_routing: bool = True
    is_for_powershell: bool = False

    def text(self, url: str, source: str) -> str:
        """`url` is the export's, for the wheel. `source` is what `connect` is given, quoted for a shell."""
        name = "skilldesk-client[routing]" if self.has_routing else "skilldesk-client"
        address = url.replace("'", "%27")
        wheel = f"{address}/{client_path(self.signing_secret)}#sha256={client_wheel().sha256}"
        chosen = f" --collection {self.collection}" if self.collection else ""
        key = shlex.quote(public_key(self.signing_secret))
        # `uv tool install` takes no notice of a hash. `uv pip` fetches and checks, and the tool comes from its cache.
        # Without --reinstall, a second run would fetch nothing.
        fetch = f'uv pip install -q --reinstall {_PYTHONS} --target "$(uv cache dir)/skilldesk" "$W"'
        install = f'uv tool install -q --offline {_PYTHONS} "$W"'
        # A machine that has never had a tool from uv may lack that folder on its PATH.
        connect = f'"$(uv tool dir --bin)/skilldesk" connect {source}{chosen} --trust {key}'
        if self.is_for_powershell:
            return f"$W = '{name} @ {wheel}'; {fetch}; if ($?) {{ {install}; if ($?) {{ & {connect} }} }}"
        return f"W='{name} @ {wheel}'; {fetch} && {install} && {connect}"
