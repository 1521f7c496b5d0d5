# Writes SHADER to HEADER as a C string. GLSL has no #include, so those lines are replaced here by the files
# that they name, relative to the shader.
cmake_path(GET SHADER PARENT_PATH folder)
cmake_path(GET SHADER FILENAME name)
string(MAKE_C_IDENTIFIER ${name} symbol)

file(READ ${SHADER} text)
while(text MATCHES "#include \"([^\"]+)\"")
    set(directive "${CMAKE_MATCH_0}")
    file(READ ${folder}/${CMAKE_MATCH_1} included)
    string(REPLACE "${directive}" "${included}" text "${text}")
endwhile()

string(HEX "${text}" hex)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
file(WRITE ${HEADER} "static const char ${symbol}[] = {${bytes}0};\n")
