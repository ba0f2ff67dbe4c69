# cmake -DSETTINGS=<text> -DSOURCES=<list file> -DOUTPUT=<file.cpp> -P BuildIdentity.cmake
#
# Defines strop::cache::build_identity() as a digest of the settings and of each listed file.
file(STRINGS "${SOURCES}" sources ENCODING UTF-8)
set(digests "${SETTINGS}")
foreach(source IN LISTS sources)
  file(SHA256 "${source}" digest)
  string(APPEND digests "${digest}")
endforeach()
string(SHA256 identity "${digests}")
file(WRITE "${OUTPUT}" "#include \"cache/build_identity.h\"
std::string_view strop::cache::build_identity() { return \"${identity}\"; }
")
