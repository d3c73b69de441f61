"""Charts and HTML, shared by the report files and the web page."""
