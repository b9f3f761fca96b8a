#pragma once

// The integer products that are not oneDNN's. A panel is kBlock outputs, `depth` is whole blocks,
// `plain` is (kBlock, depth), and sums are (rows, kBlock). Packing depends on the instruction set.

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/kernels/int8_operands.h"

namespace tercuman {

// The instruction set that the calls below go to.
const char* KernelTarget();

constexpr size_t NarrowPanelBytes(int depth) { return kBlock * (sizeof(int32_t) + depth); }
void PackForNarrowSums(const int8_t* plain, int depth, int8_t* panel);
void CentreForNarrowSums(const uint8_t* levels, int depth, int8_t* centred, int32_t* starts);
void MultiplyNarrowSums(const QuantizedRows& rows, int first, int count, const int8_t* panel,
                        int32_t* sums);

void PackForSparse(const int8_t* plain, int depth, int8_t* panel);
void MultiplySparse(const QuantizedRows& rows, int first, int count, const int8_t* panel,
                    int32_t* sums);

// Writes the positions of the nonzero levels, in order, and returns their number.
int FindNonzeros(const uint8_t* levels, int depth, int32_t* positions);

// One row times the chosen rows of `columns`, which is (outputs, depth).
void MultiplyChosen(const uint8_t* levels, int depth, const int8_t* columns,
                    std::span<const int32_t> chosen, int32_t* sums);

}  // namespace tercuman
