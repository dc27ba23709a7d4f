#!/bin/sh
# Starts Port.java with the library that lies beside this file.
here=$(dirname "$(readlink -f "$0")")
# Java reads paths in the locale's encoding, so without a locale it finds only those in ASCII.
case ${LC_ALL:-${LC_CTYPE:-${LANG:-C}}} in C | POSIX) export LC_ALL=C.UTF-8 ;; esac
exec "@Java_JAVA_EXECUTABLE@" -Djava.library.path="$here" \
  -cp "$here/isotok.jar:$here/port.jar" Port "$@"
