// A plug-in that fuses chains of float NEG, and has whichever fault its build defines.
#include <ethosu/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef MAJOR
#define MAJOR kEthosuPluginMajor
#endif
#ifndef MINOR
#define MINOR kEthosuPluginMinor
#endif
#ifndef HELD_BYTES
#define HELD_BYTES 0
#endif
#ifndef COMPILE
#define COMPILE kEthosuOk
#endif
#ifndef RUN
#define RUN kEthosuOk
#endif
#ifndef AT_LOAD
#define AT_LOAD
#endif

void NobodyDefinesThis(void);

__attribute__((constructor)) static void AtLoad(void) { AT_LOAD; }

static EthosuStatus Supports(const EthosuGraph* graph, char* message) {
  snprintf(message, kEthosuMessageSize, "it has only NEG");
  return strcmp(graph->nodes[0].op, "NEG") == 0 ? kEthosuOk : kEthosuRefused;
}

static EthosuStatus Compile(const EthosuGraph* graph, EthosuBuild* build, char* message) {
  if (!build->reserve(build, HELD_BYTES)) return kEthosuFailed;
  for (size_t i = 1; i < graph->node_count; ++i) {
    if (build->bound[graph->nodes[i].inputs[0]]) return kEthosuFailed;
  }
  snprintf(message, kEthosuMessageSize, "the compiler is on strike");
  build->workload = (void*)graph;
  return COMPILE;
}

// Yields after each element.
static EthosuStatus Run(const void* workload, EthosuRun* run, char* message) {
  const EthosuGraph* graph = workload;
  const int32_t input = graph->nodes[0].inputs[0];
  const float value = ((const float*)run->tensors[input])[run->position];
  float* output = run->tensors[graph->nodes[graph->node_count - 1].outputs[0]];
  output[run->position++] = graph->node_count % 2 ? -value : value;
  snprintf(message, kEthosuMessageSize, "the device is on fire");
  return run->position * sizeof(float) < graph->tensors[input].byte_size ? kEthosuYielded : RUN;
}

static void Destroy(void* workload) { (void)workload; }

const EthosuPlugin ethosu_plugin = {MAJOR,    MINOR,   "scripted", true,
                                    Supports, Compile, Run,        Destroy};
