#include "cli/main.h"

int main(int argc, char** argv) { return strop::cli::main(argc, argv); }
