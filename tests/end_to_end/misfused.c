// A backend for NEG on one int32, with a fault that shows only when it fuses three or more.
#include <ethosu/plugin.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const EthosuGraph* graph;
  bool bound[];
} Workload;

static EthosuStatus Supports(const EthosuGraph* graph, char* message) {
  memcpy(message, "no", sizeof "no");
  return strcmp(graph->nodes[0].op, "NEG") == 0 ? kEthosuOk : kEthosuRefused;
}

static EthosuStatus Compile(const EthosuGraph* graph, EthosuBuild* build, char* message) {
  (void)message;
  Workload* workload = malloc(sizeof(Workload) + graph->tensor_count * sizeof(bool));
  workload->graph = graph;
  memcpy(workload->bound, build->bound, graph->tensor_count * sizeof(bool));
  build->workload = workload;
  return kEthosuOk;
}

static EthosuStatus Run(const void* opaque, EthosuRun* run, char* message) {
  (void)message;
  const Workload* workload = opaque;
  const EthosuGraph* graph = workload->graph;
  int32_t value = *(const int32_t*)run->tensors[graph->nodes[0].inputs[0]];
  int fused = 0;
  for (size_t i = 0; i < graph->node_count; ++i) {
    value = ++fused == 3 ? 1 - value : -value;
    const int32_t output = graph->nodes[i].outputs[0];
    if (!workload->bound[output]) continue;
    *(int32_t*)run->tensors[output] = value;
    fused = 0;
  }
  return kEthosuOk;
}

const EthosuPlugin ethosu_plugin = {
    kEthosuPluginMajor, kEthosuPluginMinor, "for tests", true, Supports, Compile, Run, free};
