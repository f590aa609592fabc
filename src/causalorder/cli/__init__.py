"""The command line: parse, call the library, print. Importing it loads no numerical library."""
