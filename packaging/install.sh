#!/bin/sh
# install.sh VERSION PREFIX LIBDIR [TARGET...] copies what `make` has built, with the archives for these microcontrollers.
# With --remove for VERSION, it takes that away again.
set -eu
version=$1 prefix=$2 libdir=$3
shift 3

# put MODE FOLDER FILE...: a link stays a link, and a file that is in use is replaced, not written over.
put() {
    mode=$1 directory=$2
    shift 2
    for file; do
        [ -e "$file" ] || continue
        if [ "$version" = --remove ]; then
            rm -f "$directory/${file##*/}"
        elif [ -L "$file" ]; then
            install -d "$directory" && ln -sfn "$(readlink "$file")" "$directory/${file##*/}"
        else
            install -D -m "$mode" -t "$directory" "$file"
        fi
    done
}

filled=$(mktemp -d)
trap 'rm -rf "$filled"' EXIT
up=$(realpath -ms --relative-to="$libdir" "$prefix")
for template in packaging/*.in; do
    name=${template##*/}
    sed -e "s|@VERSION@|$version|" -e "s|@LIBDIR_TO_PREFIX@|$up|" -e "s|@POINTER_BYTES@|$(($(getconf LONG_BIT) / 8))|" \
        "$template" > "$filled/${name%.in}"
done

put 755 "$prefix/bin" build/bin/*
put 644 "$prefix/include" include/*.h
put 644 "$prefix/include/tracekit" include/tracekit/*.h
put 644 "$prefix/include/tracekit/calls" include/tracekit/calls/*.h
put 644 "$prefix/include/tracekit/compat" include/tracekit/compat/*.h
put 644 "$libdir" build/lib/*.a
put 755 "$libdir" build/lib/*.so build/lib/*.so.*
put 644 "$libdir/.debug" build/lib/.debug/*.debug
for target; do
    put 644 "$libdir/tracekit/$target" "build/$target/libtracekit.a"
    [ "$version" != --remove ] || rm -rf "$libdir/tracekit/$target"
done
put 644 "$libdir/pkgconfig" "$filled"/*.pc
put 644 "$libdir/cmake/tracekit" "$filled"/*.cmake
for directory in bash-completion/completions zsh/site-functions fish/vendor_completions.d man/man1; do
    put 644 "$prefix/share/$directory" build/share/"$directory"/*
done
documents=$prefix/share/doc/tracekit
put 644 "$documents" README.md CHANGELOG.md LICENSE-*
put 644 "$documents/docs" docs/*.md
put 644 "$documents/docs/images" docs/images/*
for directory in c-examples c-examples/*/; do
    put 644 "$documents/$directory" "$directory"/*.[ch] "$directory"/*.ld "$directory"/*.toml
done

if [ "$version" = --remove ]; then
    rmdir "$documents"/c-examples/*/ "$documents/c-examples" 2>/dev/null || true
    rmdir "$documents/docs/images" "$documents/docs" "$documents" "$prefix/include/tracekit/calls" \
        "$prefix/include/tracekit/compat" "$prefix/include/tracekit" "$libdir/cmake/tracekit" "$libdir/tracekit" \
        "$libdir/.debug" 2>/dev/null || true
fi
