// MLIR's LLVMStructType from C++. Reads each struct's field widths from standard input, and
// prints seconds per call as JSON. Arguments: "threads" or "single", and a type to parse.

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "llvm/ADT/DenseMap.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

using mlir::LLVM::LLVMStructType;

template <typename Call> static double each(size_t count, Call call) {
  auto start = std::chrono::steady_clock::now();
  for (size_t at = 0; at < count; ++at)
    call(at);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / count;
}

int main(int, char **argv) {
  std::vector<std::array<unsigned, 4>> widths;
  for (unsigned a, b, c, d; std::scanf("%u %u %u %u", &a, &b, &c, &d) == 4;)
    widths.push_back({a, b, c, d});
  using Threading = mlir::MLIRContext::Threading;

  // A short pass warms the code. The timed one then takes new memory, as a compiler would.
  for (bool isTimed : {false, true}) {
    size_t count = isTimed ? widths.size() : std::min<size_t>(widths.size(), 500);
    mlir::MLIRContext context(argv[1][0] == 't' ? Threading::ENABLED : Threading::DISABLED);
    context.loadDialect<mlir::LLVM::LLVMDialect>();
    std::vector<std::array<mlir::Type, 4>> bodies(count);
    std::vector<std::string> names;
    for (size_t at = 0; at < count; ++at) {
      for (int field = 0; field < 4; ++field)
        bodies[at][field] = mlir::IntegerType::get(&context, widths[at][field]);
      names.push_back("struct.s" + std::to_string(at));
    }
    auto literal = [&](size_t at) { return LLVMStructType::getLiteral(&context, bodies[at]); };
    auto named = [&](size_t at) { return LLVMStructType::getIdentified(&context, names[at]); };

    double created = each(count, literal), repeated = each(count, literal);
    double defined = each(count, [&](size_t at) { (void)named(at).setBody(bodies[at], false); });
    double found = each(count, named);
    std::vector<mlir::Type> types;
    llvm::DenseMap<mlir::Type, size_t> map;
    for (size_t at = 0; at < count; ++at)
      map[types.emplace_back(literal(at))] = at;
    volatile size_t sink = 0;
    double keyed = each(count, [&](size_t at) { sink = map.lookup(types[at]); });
    double parsed = each(2000, [&](size_t) { mlir::parseType(argv[2], &context); });
    if (isTimed)
      std::printf("{\"new literal\": %g, \"repeated literal\": %g, \"define a named struct\": %g,"
                  " \"find by name\": %g, \"type as a dict key\": %g, \"read an MLIR type\": %g}\n",
                  created, repeated, defined, found, keyed, parsed);
  }
}
