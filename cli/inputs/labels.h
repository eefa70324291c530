#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace ethosu::cli {

// Names by class. Classes may be missing.
using ClassNames = std::map<size_t, std::string>;

// A list of labels: one a line, with or without the class's number before it.
class Labels {
 public:
  explicit Labels(std::span<const std::byte> file);
  static Labels FromFile(const std::string& path);

  size_t size() const { return names_.size(); }
  // Each under its number, or else its place in the list.
  const ClassNames& names() const { return names_; }
  // For a model with `classes` classes, which settles what blank lines and a count from 1 mean.
  // Empty if the list cannot be that model's.
  ClassNames For(size_t classes) const;

 private:
  std::vector<std::string> lines_;
  ClassNames names_;
  bool numbered_ = false;
};

}  // namespace ethosu::cli
