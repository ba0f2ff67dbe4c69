/* A QEMU plugin that counts how often each block of instructions runs.
 *
 * Only code from the address `from=` upwards counts. A visit lasts from entering that code to
 * leaving it. The file `to=` gets a line per block that a visit ran, and an empty line after each
 * visit:
 *
 *     <times run> <times left by a jump> <instruction> <instruction>...
 *
 * An instruction is its halfwords in hexadecimal, first one first. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Distributions ship QEMU without this interface's header, so we declare the part that we use. */
#define EXPORTED __attribute__((visibility("default")))
struct qemu_plugin_tb;
struct qemu_plugin_insn;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
                                           void (*callback)(uint64_t, struct qemu_plugin_tb*));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb* tb,
                                          void (*callback)(unsigned, void*), int flags, void* data);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb* tb);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb* tb);
struct qemu_plugin_insn* qemu_plugin_tb_get_insn(const struct qemu_plugin_tb* tb, size_t index);
const void* qemu_plugin_insn_data(const struct qemu_plugin_insn* instruction);
size_t qemu_plugin_insn_size(const struct qemu_plugin_insn* instruction);

EXPORTED int qemu_plugin_version = 1;

typedef struct Block {
  uint64_t start;
  uint64_t end;
  uint64_t runs; /* In this visit, as are the jumps. */
  uint64_t jumps;
  struct Block* next_visited;
  size_t instruction_count;
  uint32_t instructions[];
} Block;

static uint64_t first_counted_address;
static FILE* output;
static Block* visited;
static Block* previous;

static void on_counted_block(unsigned cpu, void* data) {
  (void)cpu;
  Block* block = data;
  if (previous != NULL && previous->end != block->start) ++previous->jumps;
  previous = block;
  if (block->runs++ == 0) {
    block->next_visited = visited;
    visited = block;
  }
}

static void on_other_block(unsigned cpu, void* data) {
  (void)cpu;
  (void)data;
  if (previous == NULL) return;
  ++previous->jumps;
  previous = NULL;

  for (; visited != NULL; visited = visited->next_visited) {
    fprintf(output, "%" PRIu64 " %" PRIu64, visited->runs, visited->jumps);
    for (size_t i = 0; i < visited->instruction_count; ++i) {
      fprintf(output, " %" PRIx32, visited->instructions[i]);
    }
    fputc('\n', output);
    visited->runs = visited->jumps = 0;
  }
  fputc('\n', output);
  fflush(output);
}

static void on_translation(uint64_t id, struct qemu_plugin_tb* tb) {
  (void)id;
  if (qemu_plugin_tb_vaddr(tb) < first_counted_address) {
    qemu_plugin_register_vcpu_tb_exec_cb(tb, on_other_block, 0, NULL);
    return;
  }
  const size_t count = qemu_plugin_tb_n_insns(tb);
  Block* block = calloc(1, sizeof(Block) + count * sizeof(uint32_t));
  if (block == NULL) abort();
  block->start = block->end = qemu_plugin_tb_vaddr(tb);
  block->instruction_count = count;
  for (size_t i = 0; i < count; ++i) {
    const struct qemu_plugin_insn* instruction = qemu_plugin_tb_get_insn(tb, i);
    const uint8_t* bytes = qemu_plugin_insn_data(instruction);
    const size_t size = qemu_plugin_insn_size(instruction);
    for (size_t at = 0; at < size; at += 2) {
      block->instructions[i] = block->instructions[i] << 16 | bytes[at + 1] << 8 | bytes[at];
    }
    block->end += size;
  }
  qemu_plugin_register_vcpu_tb_exec_cb(tb, on_counted_block, 0, block);
}

static const char* value_of(const char* key, int argc, char** argv) {
  for (int i = 0; i < argc; ++i) {
    if (strncmp(argv[i], key, strlen(key)) == 0) return argv[i] + strlen(key);
  }
  return "";
}

EXPORTED int qemu_plugin_install(uint64_t id, const void* info, int argc, char** argv) {
  (void)info;
  first_counted_address = strtoull(value_of("from=", argc, argv), NULL, 0);
  output = fopen(value_of("to=", argc, argv), "w");
  if (output == NULL) return 1;
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  return 0;
}
