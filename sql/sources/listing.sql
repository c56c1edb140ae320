-- Asks the file system behind a URL. Yields the names that match a glob.
select file from glob({{ pattern | string }})
