"""Reading files as people save them. What is ambiguous is refused, with the line, the value and the fix."""
