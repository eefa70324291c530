// ethosu-cli capture: copies the next inference of some client into a folder, to run it elsewhere.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "cli/command.h"
#include "cli/output.h"
#include "client/failure.h"
#include "common/file.h"
#include "ethosu/admin.h"
#include "graph/read_model.h"

namespace ethosu::cli {
namespace {

std::span<const std::byte> BytesOf(const std::string& text) {
  return std::as_bytes(std::span(text));
}

// As one word of a shell.
std::string Quoted(std::string_view text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

std::string ReplayScript(const CapturedInference& captured, const std::string& model_file) {
  std::string run = fmt::format("ethosu-cli run -n {} -i input.bin -o replayed", model_file);
  if (!captured.signature.empty()) run += " --signature=" + Quoted(captured.signature);
  for (const std::vector<int>& shape : captured.input_shapes) {
    run += fmt::format(" --input-shape '{}'", fmt::join(shape, "x"));
  }
  return fmt::format(
      "#!/bin/sh\n# Runs the captured inference again. Arguments go to `ethosu-cli run`.\n"
      "set -e\ncd \"$(dirname \"$0\")\"\n{} \"$@\"\n{}",
      run,
      captured.outputs.empty()
          ? ""
          : "cmp replayed.0 output.bin\necho 'The outputs are the captured ones.'\n");
}

Json ToJson(const CapturedInference& captured, const std::string& model_file) {
  return Json::Object({{"user", captured.user},
                       {"label", captured.label},
                       {"model", model_file},
                       {"model_hash", captured.model_hash},
                       {"signature", captured.signature},
                       {"input_shapes", captured.input_shapes},
                       {"backends", captured.backends},
                       {"has_outputs", !captured.outputs.empty()},
                       {"error", captured.error ? Json(captured.error->what()) : Json()},
                       {"depends_on_state", captured.depends_on_state}});
}

void Save(const CapturedInference& captured, const std::string& model_file,
          const std::string& folder) {
  const auto write = [&](const std::string& name, const std::string& bytes) {
    Check(WriteFile(folder + '/' + name, BytesOf(bytes)));
  };
  write(model_file, captured.model);
  write("input.bin", Join(captured.inputs, ""));
  if (!captured.outputs.empty()) write("output.bin", Join(captured.outputs, ""));
  write("capture.json", ToJson(captured, model_file).Dump() + '\n');
  write("replay.sh", ReplayScript(captured, model_file));
}

void Print(const CapturedInference& captured, const std::string& folder) {
  PrintLine("Captured an inference of {} on {}{}{:.12} ({})", captured.user, captured.label,
            captured.label.empty() ? "" : " ", captured.model_hash, Join(captured.backends));
  if (captured.error) PrintLine("It failed: {}", captured.error->what());
  PrintLine("To run it again, here or elsewhere: sh {}", Quoted(folder + "/replay.sh"));
}

class Capture final : public Command {
 public:
  std::vector<Flag> flags() override {
    return {
        {.names = "folder,-o,--output",
         .value = &folder_,
         .help = "A new folder for the model, the tensors and a script that replays them",
         .placeholder = "DIR",
         .required = true},
        {"-n,--network", &options_.network,
         "Only a network with this label or served name, or whose model's hash starts so", "NAME"},
        {"--user", &options_.user, "Only this user's, as top names it, such as 'uid 1000'", "USER"},
        {"--wait", &wait_seconds_, "How long to wait for an inference; 0 for ever", "SECONDS"}};
  }

  int Run(const Context& context) override {
    const Admin admin(context.device);
    options_.timeout = std::chrono::seconds(wait_seconds_);
    // A folder that cannot be made must not cost the inference. It will hold another user's data.
    MakeFolder();
    ::rmdir(folder_.c_str());
    const CapturedInference captured = admin.capture(options_);
    MakeFolder();
    const bool tosa = IsTosaFile(SharedBytes(nullptr, BytesOf(captured.model)));
    const std::string model_file = tosa ? "model.tosa" : "model.tflite";
    Save(captured, model_file, folder_);
    if (captured.depends_on_state) {
      Complain(
          "warning: the network had state from earlier inferences, which is not captured, so a "
          "replay may differ");
    }
    context.json ? PrintJson(ToJson(captured, model_file)) : Print(captured, folder_);
    return 0;
  }

 private:
  void MakeFolder() const {
    if (::mkdir(folder_.c_str(), S_IRWXU) != 0)
      Throw(ErrnoStatus(errno, "making the folder " + folder_));
  }

  std::string folder_;
  CaptureOptions options_;
  int64_t wait_seconds_ = options_.timeout.count();
};

}  // namespace

std::unique_ptr<Command> MakeCapture() { return std::make_unique<Capture>(); }

}  // namespace ethosu::cli
