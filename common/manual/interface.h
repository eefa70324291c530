// A command line as plain data, so that only manual.cpp compiles the parser.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace ethosu::manual {

struct Option {
  std::vector<std::string> names;  // With their dashes. Empty if it is only positional.
  bool positional = false;
  bool required = false;
  std::string value;  // Stands for the value, as "FILE". Empty if it takes none.
  std::vector<std::string> choices;
  std::string preset;  // The default, if the help does not tell it.
  std::string help;
};

struct Interface {
  std::string name;
  std::string summary;
  std::string footer;
  std::vector<Option> options;
  std::vector<Interface> commands;
};

std::string ManPage(const Interface& program, int section);

// `words` follow the program's name, and the last is the one being typed. The first line of the
// answer is "files", "folders" or "words", and each further one is a word, a tab and its help.
std::string Complete(const Interface& program, std::span<const std::string> words);

}  // namespace ethosu::manual
