// Decodes the functions of object files with LLVM's disassembler, and prints each instruction as LLVM's code generator
// names it. No installed tool does that. lift.rs reads the output:
//
//   object                                 for each file
//   kernel NAME, or function NAME          for each function
//   OFFSET SIZE OPCODE RESULTS OPERAND...  for each instruction; the first RESULTS operands are written
//   OFFSET 4 ? 0                           for a word that is no instruction
//
// LLVM has no disassembler for GFX6 and GFX7. There, HINTS is a file with the text of the instructions that may occur.
// They are assembled, and the code is looked up among their encodings, so a wrong hint cannot mislead.
//
// Usage: decode PROCESSOR FEATURES HINTS OBJECT...

#include <llvm/ADT/StringSet.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCExpr.h>
#include <llvm/MC/MCFixup.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCObjectFileInfo.h>
#include <llvm/MC/MCParser/MCAsmParser.h>
#include <llvm/MC/MCParser/MCTargetAsmParser.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCStreamer.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

using namespace llvm;

// These have no installed header.
namespace llvm::AMDGPU {
int getMCOpcode(uint16_t pseudo, unsigned encodingFamily);
MCRegister mc2PseudoReg(MCRegister encoded);
} // namespace llvm::AMDGPU

namespace {

constexpr unsigned encodingFamilies = 14;
const ExitOnError orExit("decode: ");

struct Printer {
    const MCInstrInfo &opcodes;
    const MCRegisterInfo &registers;
    const MCSubtargetInfo &subtarget;
    // The code generator works on pseudo-instructions, of which several may have the same encoding.
    DenseMap<unsigned, SmallVector<unsigned>> pseudos{0};

    void findPseudos() {
        for (unsigned pseudo = 0; pseudo < opcodes.getNumOpcodes(); pseudo++) {
            for (unsigned family = 0; family < encodingFamilies; family++) {
                const int real = AMDGPU::getMCOpcode(pseudo, family);
                if (real > 0 && real != UINT16_MAX)
                    pseudos[real].push_back(pseudo);
            }
        }
    }

    // How many operands of the instruction the pseudo-instruction lacks, adds or cannot take.
    unsigned misfits(unsigned pseudo, const MCInst &inst) const {
        const auto places = opcodes.get(pseudo).operands();
        unsigned count = AbsoluteDifference<size_t>(places.size(), inst.size());
        for (const auto &[place, operand] : zip(places, inst)) {
            if (operand.isReg() && !takes(place, pseudoRegister(place, operand)))
                count++;
        }
        return count;
    }

    bool takes(const MCOperandInfo &place, MCRegister reg) const {
        const int kind = opcodes.getOpRegClassID(place, subtarget.getHwMode(MCSubtargetInfo::HwMode_RegInfo));
        return kind >= 0 && registers.getRegClass(kind).contains(reg);
    }

    // `null` has one encoding, but a name for each width.
    MCRegister pseudoRegister(const MCOperandInfo &place, const MCOperand &operand) const {
        const MCRegister reg = AMDGPU::mc2PseudoReg(operand.getReg());
        const bool isNarrowNull = StringRef(registers.getName(reg)) == "SGPR_NULL" && !takes(place, reg);
        return isNarrowNull ? MCRegister(*registers.superregs(reg).begin()) : reg;
    }

    void printRegister(StringRef prefix, MCRegister reg) const {
        outs() << ' ' << prefix << '$' << (reg ? StringRef(registers.getName(reg)).lower() : "noreg");
    }

    void print(const MCInst &inst) const {
        const auto candidates = pseudos.lookup(inst.getOpcode());
        const auto *best = min_element(candidates, [&](unsigned a, unsigned b) {
            return std::pair(misfits(a, inst), opcodes.getName(a).size()) <
                   std::pair(misfits(b, inst), opcodes.getName(b).size());
        });
        const MCInstrDesc &description = opcodes.get(candidates.empty() ? inst.getOpcode() : *best);
        outs() << opcodes.getName(description.getOpcode()) << ' ' << description.getNumDefs();
        for (unsigned index = 0; index < description.getNumOperands(); index++) {
            // A source that must be the result has no field of its own.
            const int result = description.getOperandConstraint(index, MCOI::TIED_TO);
            const unsigned place = result < 0 ? index : result;
            const MCOperand operand = place < inst.size() ? inst.getOperand(place) : MCOperand::createImm(0);
            int64_t number = 0;
            const MCOperandInfo &kind = description.operands()[index];
            if (operand.isReg())
                printRegister("", pseudoRegister(kind, operand));
            // The stochastic conversions to fp4 keep part of their result, which LLVM does not tie.
            else if (kind.OperandType == MCOI::OPERAND_REGISTER && description.getNumDefs() > 0)
                printRegister("", pseudoRegister(kind, inst.getOperand(0)));
            else if (operand.evaluateAsConstantImm(number) || operand.getExpr()->evaluateAsAbsolute(number))
                outs() << ' ' << number;
        }
        for (const MCRegister reg : description.implicit_defs())
            printRegister("implicit-def:", reg);
        for (const MCRegister reg : description.implicit_uses())
            printRegister("implicit:", reg);
    }
};

// Takes what the assembler makes of the hints, and then serves as a disassembler for those instructions.
struct Dictionary : MCStreamer, MCDisassembler {
    std::unique_ptr<MCCodeEmitter> encoder;
    StringMap<MCInst> byEncoding;

    Dictionary(MCContext &context, const MCSubtargetInfo &subtarget, MCCodeEmitter *encoder)
        : MCStreamer(context), MCDisassembler(subtarget, context), encoder(encoder) {}

    bool emitSymbolAttribute(MCSymbol *, MCSymbolAttr) override { return true; }
    void emitCommonSymbol(MCSymbol *, uint64_t, Align) override {}

    void emitInstruction(const MCInst &inst, const MCSubtargetInfo &subtarget) override {
        SmallString<8> bytes;
        SmallVector<MCFixup> fixups;
        encoder->encodeInstruction(inst, bytes, fixups, subtarget);
        byEncoding[bytes] = inst;
    }

    DecodeStatus getInstruction(MCInst &inst, uint64_t &size, ArrayRef<uint8_t> bytes, uint64_t,
                                raw_ostream &) const override {
        for (size = 4; size <= 8; size += 4) {
            if (const auto known = byEncoding.find(toStringRef(bytes.take_front(size))); known != byEncoding.end()) {
                inst = known->second;
                return Success;
            }
        }
        return Fail;
    }
};

void printFunctions(const object::ELFObjectFileBase &file, const MCDisassembler &decoder, const Printer &printer) {
    StringSet<> names;
    for (const auto &symbol : file.symbols())
        names.insert(orExit(symbol.getName()));
    for (const object::ELFSymbolRef &symbol : file.symbols()) {
        if (symbol.getELFType() != ELF::STT_FUNC || symbol.getSize() == 0)
            continue;
        const StringRef name = orExit(symbol.getName());
        outs() << (names.contains((name + ".kd").str()) ? "kernel " : "function ") << name << '\n';
        const auto section = orExit(symbol.getSection());
        const uint64_t start = orExit(symbol.getAddress()) - section->getAddress();
        const auto code = arrayRefFromStringRef(orExit(section->getContents())).slice(start, symbol.getSize());
        for (uint64_t offset = 0, size = 0; offset < code.size(); offset += size) {
            MCInst inst;
            if (decoder.getInstruction(inst, size, code.slice(offset), offset, nulls()) == MCDisassembler::Fail) {
                size = 4;
                outs() << offset << " 4 ? 0\n";
                continue;
            }
            outs() << offset << ' ' << size << ' ';
            printer.print(inst);
            outs() << '\n';
        }
    }
}

} // namespace

int main(int count, char **words) {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmParser();
    LLVMInitializeAMDGPUDisassembler();
    const Triple triple("amdgcn-amd-amdhsa");
    std::string error;
    const Target *target = TargetRegistry::lookupTarget(triple, error);
    const std::unique_ptr<MCRegisterInfo> registers(target->createMCRegInfo(triple));
    const std::unique_ptr<MCAsmInfo> syntax(target->createMCAsmInfo(*registers, triple, MCTargetOptions()));
    const std::unique_ptr<MCSubtargetInfo> subtarget(target->createMCSubtargetInfo(triple, words[1], words[2]));
    const std::unique_ptr<MCInstrInfo> opcodes(target->createMCInstrInfo());
    SourceMgr hints;
    hints.AddNewSourceBuffer(orExit(errorOrToExpected(MemoryBuffer::getFile(words[3]))), SMLoc());
    MCContext context(triple, syntax.get(), registers.get(), subtarget.get(), &hints);
    const std::unique_ptr<MCObjectFileInfo> sections(target->createMCObjectFileInfo(context, true));
    context.setObjectFileInfo(sections.get());

    std::unique_ptr<MCDisassembler> decoder;
    if (hints.getMemoryBuffer(hints.getMainFileID())->getBufferSize() == 0) {
        decoder.reset(target->createMCDisassembler(*subtarget, context));
    } else {
        auto *encoder = target->createMCCodeEmitter(*opcodes, context);
        auto dictionary = std::make_unique<Dictionary>(context, *subtarget, encoder);
        target->createNullTargetStreamer(*dictionary);
        const MCTargetOptions options;
        const std::unique_ptr<MCAsmParser> parser(createMCAsmParser(hints, context, *dictionary, *syntax));
        const std::unique_ptr<MCTargetAsmParser> own(target->createMCAsmParser(*subtarget, *parser, *opcodes, options));
        parser->setTargetParser(*own);
        parser->Run(false);
        decoder = std::move(dictionary);
    }

    Printer printer{*opcodes, *registers, *subtarget};
    printer.findPseudos();
    for (const char *path : ArrayRef(words, count).drop_front(4)) {
        outs() << "object\n";
        const auto file = orExit(object::ObjectFile::createObjectFile(path));
        printFunctions(*cast<object::ELFObjectFileBase>(file.getBinary()), *decoder, printer);
    }
}
