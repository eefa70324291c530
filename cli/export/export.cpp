// ethosu-cli export: writes a model's lowering to TOSA. It needs no daemon.
#include <filesystem>

#include "cli/command.h"
#include "cli/export/tosa_export.h"
#include "cli/output.h"
#include "client/failure.h"
#include "common/file.h"
#include "graph/read_model.h"

namespace ethosu::cli {
namespace {

class Export final : public Command {
 public:
  std::vector<Flag> flags() override {
    return {{.names = "model,-n,--network",
             .value = &model_,
             .help = "A .tflite file",
             .placeholder = "MODEL",
             .required = true},
            {"--tosa", &tosa_, "Write TOSA 1.0, which is the only format"},
            {"-o,--output", &output_, "The file to write (default: MODEL.tosa)", "FILE"}};
  }

  int Run(const Context& context) override {
    if (!tosa_) Throw(InvalidArgument("name the format to write, with --tosa"));
    const SharedBytes file = Check(ReadFile(model_, kMaxModelBytes));
    if (IsTosaFile(file)) Throw(InvalidArgument("{} is a TOSA file already", model_));
    const std::string output = OutputPath();
    const auto budget = MemoryBudget::Create("memory", size_t{2} << 30);
    const auto model = ReadModel(file, *budget);
    Check(model.status().In(model_));
    const ExportedModel exported = Check(ExportTosa(*model, *budget));
    Check(WriteFile(output, exported.file.span()));
    if (context.json) {
      PrintJson(Json::Object({{"output", output},
                              {"bytes", exported.file.size()},
                              {"operators", exported.operators}}));
    } else {
      PrintLine("Wrote {}: {} TOSA operators, {}", output, exported.operators,
                FormatBytes(exported.file.size()));
    }
    return 0;
  }

 private:
  std::string OutputPath() const {
    namespace fs = std::filesystem;
    std::string path =
        output_.empty() ? fs::path(model_).replace_extension(".tosa").string() : output_;
    std::error_code absent;
    if (fs::equivalent(path, model_, absent))
      Throw(InvalidArgument("{} is the model itself; name another output", path));
    return path;
  }

  std::string model_;
  bool tosa_ = false;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> MakeExport() { return std::make_unique<Export>(); }

}  // namespace ethosu::cli
