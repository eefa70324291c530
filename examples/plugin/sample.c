// A backend as a plug-in: 8-bit MAX_POOL_2D, and float32 ADD. See docs/plugins.md.
#include <ethosu/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// One axis of a pooling window.
typedef struct {
  int64_t size, outputs, window, stride, padding;
} Axis;

typedef struct Workload {
  // Computes one of `count` output elements.
  void (*compute)(const struct Workload* workload, void* const* tensors, uint64_t index);
  uint64_t count;
  const EthosuNode* node;
  Axis y, x;
  int64_t channels;
  uint8_t flip;  // Makes signed bytes compare as unsigned ones.
} Workload;

static EthosuStatus Explain(EthosuStatus status, char* message, const char* why) {
  snprintf(message, kEthosuMessageSize, "%s", why);
  return status;
}

static bool Is(const char* a, const char* b) { return strcmp(a, b) == 0; }

static EthosuStatus Supports(const EthosuGraph* graph, char* message) {
  const EthosuNode* node = &graph->nodes[0];
  if (!Is(node->op, "ADD") && !Is(node->op, "MAX_POOL_2D")) {
    return Explain(kEthosuRefused, message, "it has only ADD and MAX_POOL_2D");
  }
  if (graph->int_attribute(node, "fused_activation_function", 0) != 0) {
    return Explain(kEthosuRefused, message, "it has no fused activations");
  }
  const EthosuTensor* output = &graph->tensors[node->outputs[0]];
  if (Is(node->op, "MAX_POOL_2D")) {
    const bool bytes = Is(output->type, "int8") || Is(output->type, "uint8");
    return bytes ? kEthosuOk : Explain(kEthosuRefused, message, "it pools only 8-bit tensors");
  }
  if (!Is(output->type, "float32")) return Explain(kEthosuRefused, message, "it adds only floats");
  for (size_t i = 0; i < 2; ++i) {
    if (graph->tensors[node->inputs[i]].byte_size != output->byte_size) {
      return Explain(kEthosuRefused, message, "it does not broadcast");
    }
  }
  return kEthosuOk;
}

static void Add(const Workload* workload, void* const* tensors, uint64_t index) {
  const float* a = tensors[workload->node->inputs[0]];
  const float* b = tensors[workload->node->inputs[1]];
  float* sum = tensors[workload->node->outputs[0]];
  sum[index] = a[index] + b[index];
}

static int64_t Max(int64_t a, int64_t b) { return a > b ? a : b; }

static Axis MakeAxis(int64_t size, int64_t outputs, int64_t window, int64_t stride) {
  const int64_t padding = Max((outputs - 1) * stride + window - size, 0) / 2;
  return (Axis){size, outputs, window, stride, padding};
}

static int64_t First(const Axis* axis, int64_t output) {
  return Max(output * axis->stride - axis->padding, 0);
}

static int64_t End(const Axis* axis, int64_t output) {
  const int64_t end = output * axis->stride - axis->padding + axis->window;
  return end < axis->size ? end : axis->size;
}

static void MaxPool(const Workload* pool, void* const* tensors, uint64_t index) {
  const uint8_t* input = tensors[pool->node->inputs[0]];
  uint8_t* output = tensors[pool->node->outputs[0]];
  const int64_t channel = (int64_t)index % pool->channels;
  const int64_t pixel = (int64_t)index / pool->channels;
  const int64_t column = pixel % pool->x.outputs;
  const int64_t row = pixel / pool->x.outputs % pool->y.outputs;
  const int64_t batch = pixel / pool->x.outputs / pool->y.outputs;
  int64_t best = 0;
  for (int64_t y = First(&pool->y, row); y < End(&pool->y, row); ++y) {
    for (int64_t x = First(&pool->x, column); x < End(&pool->x, column); ++x) {
      const int64_t at = ((batch * pool->y.size + y) * pool->x.size + x) * pool->channels;
      best = Max(best, input[at + channel] ^ pool->flip);
    }
  }
  output[index] = (uint8_t)(best ^ pool->flip);
}

static Workload PlanMaxPool(const EthosuGraph* graph, const EthosuNode* node) {
  const EthosuTensor* input = &graph->tensors[node->inputs[0]];
  const EthosuTensor* output = &graph->tensors[node->outputs[0]];
  return (Workload){.compute = MaxPool,
                    .count = output->byte_size,
                    .node = node,
                    .y = MakeAxis(input->shape[1], output->shape[1],
                                  graph->int_attribute(node, "filter_height", 0),
                                  graph->int_attribute(node, "stride_h", 0)),
                    .x = MakeAxis(input->shape[2], output->shape[2],
                                  graph->int_attribute(node, "filter_width", 0),
                                  graph->int_attribute(node, "stride_w", 0)),
                    .channels = input->shape[3],
                    .flip = Is(input->type, "int8") ? 0x80 : 0};
}

static EthosuStatus Compile(const EthosuGraph* graph, EthosuBuild* build, char* message) {
  Workload* workload = build->reserve(build, sizeof(Workload)) ? malloc(sizeof(Workload)) : NULL;
  if (!workload) return Explain(kEthosuFailed, message, "out of memory");
  const EthosuNode* node = &graph->nodes[0];
  if (Is(node->op, "ADD")) {
    const size_t count = graph->tensors[node->outputs[0]].byte_size / sizeof(float);
    *workload = (Workload){.compute = Add, .count = count, .node = node};
  } else {
    *workload = PlanMaxPool(graph, node);
  }
  build->workload = workload;
  return kEthosuOk;
}

static EthosuStatus Run(const void* compiled, EthosuRun* run, char* message) {
  (void)message;  // Nothing can go wrong.
  const Workload* workload = compiled;
  while (run->position < workload->count) {
    workload->compute(workload, run->tensors, run->position++);
    if (run->position % 256 == 0 && run->should_yield(run)) return kEthosuYielded;
  }
  return kEthosuOk;
}

const EthosuPlugin ethosu_plugin = {.major = kEthosuPluginMajor,
                                    .minor = kEthosuPluginMinor,
                                    .description = "the sample plug-in",
                                    .supports = Supports,
                                    .compile = Compile,
                                    .run = Run,
                                    .destroy = free};
