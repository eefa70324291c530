#include "cli/command.h"

namespace ethosu::cli {

// `make` is the function in the command's own file.
#define ETHOSU_COMMAND(name, make, summary) \
  extern std::unique_ptr<Command> make();   \
  commands.push_back({name, summary, make()})

std::vector<CommandEntry> AllCommands() {
  std::vector<CommandEntry> commands;
  ETHOSU_COMMAND("run", MakeRun, "Run a model on pictures, sounds or tensors");
  ETHOSU_COMMAND("bench", MakeBench, "Time a model");
  ETHOSU_COMMAND("inspect", MakeInspect,
                 "Show a model's tensors and operators, and where they run");
  ETHOSU_COMMAND("compare", MakeCompare,
                 "Find the first tensor that differs between two backends, or from the source");
  ETHOSU_COMMAND("top", MakeTop, "Watch the processors, queues, clients and memory");
  ETHOSU_COMMAND("info", MakeInfo, "Show the daemon's NPU, backends and limits");
  ETHOSU_COMMAND("compile", MakeCompile, "Compile a model for the NPU, with Vela");
#ifdef ETHOSU_TOSA
  ETHOSU_COMMAND("export", MakeExport, "Write a .tflite model as TOSA");
#endif
  ETHOSU_COMMAND("doctor", MakeDoctor,
                 "Check the NPU, its driver and firmware, and run a self-test");
  ETHOSU_COMMAND("exec", MakeExec, "Run a program that opens /dev/ethosu0, through the daemon");
  ETHOSU_COMMAND("metrics", MakeMetrics, "Print the daemon's metrics, for Prometheus");
  ETHOSU_COMMAND("log-level", MakeLogLevel, "Show or change what the daemon logs");
  ETHOSU_COMMAND("capture", MakeCapture, "Copy a live inference into a folder, to replay it");
  return commands;
}

}  // namespace ethosu::cli
