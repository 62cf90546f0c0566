// MLIR's LLVMStructType from C++. Reads each struct's field widths from standard input, and
// prints seconds per call as JSON. Arguments: "threads" or "single", a type to parse, and
// the file of steps that trace.py writes.

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "llvm/ADT/DenseMap.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

using namespace mlir::LLVM;
using Threading = mlir::MLIRContext::Threading;

template <typename Call> static double each(size_t count, Call call) {
  auto start = std::chrono::steady_clock::now();
  for (size_t at = 0; at < count; ++at)
    call(at);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / count;
}

// Two types of a user's dialect, with the fields of `Slice` and `Tuple` in kinds.py.
struct SliceStorage : mlir::TypeStorage {
  using KeyTy = std::pair<mlir::Type, int64_t>;
  KeyTy key;
  SliceStorage(KeyTy key) : key(key) {}
  bool operator==(const KeyTy &other) const { return key == other; }
  static SliceStorage *construct(mlir::TypeStorageAllocator &allocator, const KeyTy &key) {
    return new (allocator.allocate<SliceStorage>()) SliceStorage(key);
  }
};

struct ItemsStorage : mlir::TypeStorage {
  using KeyTy = llvm::ArrayRef<mlir::Type>;
  KeyTy key;
  ItemsStorage(KeyTy key) : key(key) {}
  bool operator==(const KeyTy &other) const { return key == other; }
  static ItemsStorage *construct(mlir::TypeStorageAllocator &allocator, const KeyTy &key) {
    return new (allocator.allocate<ItemsStorage>()) ItemsStorage(allocator.copyInto(key));
  }
};

struct Slice : mlir::Type::TypeBase<Slice, mlir::Type, SliceStorage> {
  using Base::Base;
  static constexpr llvm::StringLiteral name = "benchmark.slice";
};

struct Items : mlir::Type::TypeBase<Items, mlir::Type, ItemsStorage> {
  using Base::Base;
  static constexpr llvm::StringLiteral name = "benchmark.tuple";
};

struct UserDialect : mlir::Dialect {
  UserDialect(mlir::MLIRContext *context)
      : Dialect(getDialectNamespace(), context, mlir::TypeID::get<UserDialect>()) {
    addTypes<Slice, Items>();
  }
  static llvm::StringRef getDialectNamespace() { return "benchmark"; }
};

struct Step {
  char maker;
  size_t slot, number;
  std::vector<size_t> parts;
  std::string name;
};

static double replay(const std::vector<Step> &steps, size_t count, Threading threading) {
  mlir::MLIRContext context(threading);
  context.loadDialect<LLVMDialect>();
  std::vector<mlir::Type> slots{LLVMVoidType::get(&context), mlir::Float32Type::get(&context),
                                mlir::Float64Type::get(&context)};
  slots.resize(3 + steps.size());
  return each(count, [&](size_t at) {
    const Step &step = steps[at];
    llvm::SmallVector<mlir::Type, 16> parts;
    for (size_t part : step.parts)
      parts.push_back(slots[part]);
    mlir::Type &made = slots[step.slot];
    switch (step.maker) {
    case 'p': made = LLVMPointerType::get(&context); break;
    case 'i': made = mlir::IntegerType::get(&context, step.number); break;
    case 'n': made = LLVMStructType::getIdentified(&context, step.name); break;
    case 'f': made = LLVMFunctionType::get(parts[0], llvm::ArrayRef(parts).drop_front()); break;
    case 'l': made = LLVMStructType::getLiteral(&context, parts); break;
    case 'a': made = LLVMArrayType::get(parts[0], step.number); break;
    case 'v': made = mlir::VectorType::get({int64_t(step.number)}, parts[0]); break;
    case 'd':
      auto named = LLVMStructType::getIdentified(&context, step.name);
      (void)named.setBody(parts, false);
      made = named;
    }
  });
}

static std::vector<Step> readSteps(const char *path) {
  std::vector<Step> steps;
  std::ifstream file(path);
  for (std::string line, maker; std::getline(file, line);) {
    std::istringstream words(line);
    Step &step = steps.emplace_back();
    words >> maker >> step.slot >> step.number;
    for (size_t part; words >> part;)
      step.parts.push_back(part);
    step.maker = maker[0];
    step.name = "struct.s" + std::to_string(step.slot);
  }
  return steps;
}

int main(int, char **argv) {
  std::vector<std::array<unsigned, 4>> widths;
  for (unsigned a, b, c, d; std::scanf("%u %u %u %u", &a, &b, &c, &d) == 4;)
    widths.push_back({a, b, c, d});
  Threading threading = argv[1][0] == 't' ? Threading::ENABLED : Threading::DISABLED;
  std::vector<Step> steps = readSteps(argv[3]);

  // A short pass warms the code. The timed one then takes new memory, as a compiler would.
  for (bool isTimed : {false, true}) {
    size_t count = isTimed ? widths.size() : std::min<size_t>(widths.size(), 500);
    mlir::MLIRContext context(threading);
    context.loadDialect<LLVMDialect, UserDialect>();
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
    auto array = [&](size_t at) { LLVMArrayType::get(bodies[at][0], at + 1); };
    auto function = [&](size_t at) { LLVMFunctionType::get(bodies[at][0], bodies[at]); };
    auto slice = [&](size_t at) { Slice::get(&context, bodies[at][0], int64_t(at + 1)); };
    auto items = [&](size_t at) { Items::get(&context, llvm::ArrayRef<mlir::Type>(bodies[at])); };
    std::vector<std::pair<const char *, double>> rows{
        {"new literal", created},
        {"repeated literal", repeated},
        {"define a named struct", defined},
        {"find by name", found},
        {"type as a dict key", keyed},
        {"read an MLIR type", parsed},
        {"new array", each(count, array)},
        {"new function", each(count, function)},
        {"repeated array", each(count, array)},
        {"repeated function", each(count, function)},
        {"new Parametric", each(count, slice)},
        {"new Parametric of a tuple", each(count, items)},
        {"repeated Parametric", each(count, slice)},
        {"repeated Parametric of a tuple", each(count, items)}};
    if (!steps.empty())
      rows.push_back({"replay a real module's types",
                      replay(steps, isTimed ? steps.size() : 500, threading)});
    for (size_t at = 0; isTimed && at < rows.size(); ++at)
      std::printf("%c\"%s\": %g", at ? ',' : '{', rows[at].first, rows[at].second);
  }
  std::puts("}");
}
