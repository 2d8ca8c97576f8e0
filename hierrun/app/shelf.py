"""The files that a visitor has given to a page. They stay until the visitor removes them."""

from dataclasses import dataclass, field

import streamlit as st

from hierrun.app import show
from hierrun.app.uploads import Upload


@dataclass
class Shelf:
    """One page's files. Streamlit's uploader forgets its own with the page, so it only receives."""

    name: str
    files: list[Upload] = field(default_factory=list)
    _deliveries: int = 0

    @classmethod
    def of(cls, name: str) -> "Shelf":
        shelf: Shelf = st.session_state.setdefault(f"shelf {name}", cls(name))
        return shelf

    def offer(
        self, label: str, *, many: bool = True, namesakes: bool = True, hint: str | None = None
    ) -> list[Upload]:
        """Draw an uploader and a button to remove each file, and return the files by name.

        Without `namesakes`, a file takes the place of an earlier one of its name.
        """
        if arrived := st.session_state.get(self._uploader):
            for new in arrived if many else [arrived]:
                others = [old for old in self.files if many and not _yields(old, new, namesakes)]
                self.files = sorted([*others, new], key=lambda file: file.name)
            self._deliveries += 1
        st.file_uploader(label, accept_multiple_files=many, key=self._uploader, help=hint)
        with st.container(horizontal=True, gap="small"):
            for file in self.files:
                st.button(
                    show.as_text(file.name),
                    key=f"remove {self.name} {file.file_id}",
                    help="Remove this file",
                    icon=":material/close:",
                    on_click=self.remove,
                    args=(file.file_id,),
                )
            if len(self.files) > 2:
                st.button("Remove all", on_click=self.clear, type="tertiary")
        return self.files

    def remove(self, file_id: str) -> None:
        self.files = [file for file in self.files if file.file_id != file_id]

    def clear(self) -> None:
        self.files = []

    @property
    def _uploader(self) -> str:
        """The uploader's key. Only a new key empties it."""
        return f"uploader {self.name} {self._deliveries}"


def _yields(old: Upload, new: Upload, namesakes: bool) -> bool:
    return old.name == new.name and (not namesakes or old.getvalue() == new.getvalue())
