"""Word documents, through mammoth. Headings are the paragraphs that have a heading's style."""

import io

from ....graph import TextFormat
from ..archives import check_office_file
from ..isolation import run_isolated
from ..lines import Lines

_STYLES = "\n".join(
    [
        "p[style-name='Title'] => h1:fresh",
        *(f"p[style-name='Heading {level}'] => h{level + 1}:fresh" for level in range(1, 6)),
        "p[style-name^='List Bullet'] => ul > li:fresh",
        "p[style-name^='List Number'] => ol > li:fresh",
        "p[style-name='Source Code'] => pre:separator('\\n')",
        "p[style-name^='toc '] => !",
    ]
)


def read_document(lines: Lines) -> tuple[str, TextFormat]:
    check_office_file(content := lines.read_bytes())
    return run_isolated(_to_html, content, len(content), "a Word document"), TextFormat.HTML


def _to_html(content: bytes) -> str:
    import mammoth

    return mammoth.convert_to_html(
        io.BytesIO(content),
        style_map=_STYLES,
        include_embedded_style_map=False,
        convert_image=mammoth.images.img_element(lambda image: {}),
        external_file_access=False,
    ).value
