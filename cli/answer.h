// What an inference's outputs mean to a person: top classes, boxes, a mask, or plain values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/inputs/labels.h"
#include "cli/inputs/samples.h"
#include "cli/json.h"
#include "cli/mask.h"
#include "ethosu/tensor.h"

namespace ethosu::cli {

struct AnswerOptions {
  std::vector<Flag> flags();

  std::string labels_path;
  int64_t top = 5;
  double threshold = 0.3;
  std::string drawing_path;
};

struct Answer {
  struct Class {
    size_t index = 0;
    std::string label;
    double score = 0;
  };

  struct Box {
    Class what;
    // In a picture's pixels, or for other inputs from 0 to 1.
    double left = 0, top = 0, right = 0, bottom = 0;
  };

  struct Output {
    const TensorInfo* tensor = nullptr;
    std::vector<int> shape;
    std::vector<Class> classes;  // The best first. Empty unless it is a list of scores.
    std::vector<double> first_values;
    bool complete = false;  // Whether those are all its values.
  };

  void Print() const;
  void AddTo(Json& object) const;

  std::vector<Output> outputs;
  std::optional<std::vector<Box>> boxes;  // Set for a detector.
  std::optional<Mask> mask;               // Set for a segmentation model.
  // The mask's classes, the largest first. Each one's score is its share of the picture.
  std::vector<Class> mask_shares;
  PictureSize picture;  // Empty if the input was none.
};

class AnswerReader {
 public:
  // Throws if the given labels are another model's.
  AnswerReader(const AnswerOptions& options, const std::vector<TensorInfo>& tensors,
               std::span<const std::byte> packed_labels);

  Answer Read(const std::vector<OutputTensor>& outputs, PictureSize picture) const;

 private:
  Answer::Output ReadOutput(size_t index, const OutputTensor& output) const;
  std::optional<std::vector<Answer::Box>> ReadBoxes(const std::vector<OutputTensor>& outputs,
                                                    PictureSize picture) const;
  void AddMask(const OutputTensor& output, Answer& answer) const;

  const AnswerOptions& options_;
  const std::vector<TensorInfo>& tensors_;
  const Labels labels_;
  std::vector<ClassNames> names_;  // For each output.
};

}  // namespace ethosu::cli
