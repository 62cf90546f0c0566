// Asks LLVM itself. Reads a layout and a module from each pair of NUL-ended strings, and prints a
// line: "invalid", or the figures for the result of the function @f (none if it is unsized).

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/DerivedTypes.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

#include <iostream>

int main() {
  for (std::string text, source;
       std::getline(std::cin, text, '\0') && std::getline(std::cin, source, '\0');) {
    llvm::LLVMContext context;
    llvm::SMDiagnostic diagnostic;
    auto layout = llvm::DataLayout::parse(text);
    auto module = llvm::parseAssemblyString(source, diagnostic, context);
    if (!layout || !module) {
      llvm::consumeError(layout.takeError());
      std::cout << "invalid\n";
      continue;
    }
    llvm::Type *type = module->getFunction("f")->getReturnType();
    if (type->isSized()) {
      std::cout << type->isScalableTy() << ' '
                << layout->getTypeSizeInBits(type).getKnownMinValue() << ' '
                << layout->getTypeStoreSize(type).getKnownMinValue() << ' '
                << layout->getTypeAllocSize(type).getKnownMinValue() << ' '
                << layout->getABITypeAlign(type).value() << ' '
                << layout->getPrefTypeAlign(type).value();
      if (auto *structType = llvm::dyn_cast<llvm::StructType>(type))
        for (auto offset : layout->getStructLayout(structType)->getMemberOffsets())
          std::cout << ' ' << offset.getKnownMinValue();
    }
    std::cout << '\n';
  }
}
