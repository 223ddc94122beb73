#include "device/device.hpp"
#include "kernel/interpreter.hpp"

namespace hemera {

namespace {

class InterpretedProgram : public Program {
  public:
    explicit InterpretedProgram(kernel::Kernel kernel) : kernel_(std::move(kernel)) {}
    void run(Batch& batch, std::span<const double> arguments) const override {
        kernel::interpret(kernel_, batch, arguments);
    }

  private:
    kernel::Kernel kernel_;
};

class InterpreterDevice : public Device {
  public:
    std::string description() const override { return "interpreter"; }
    std::size_t vector_width() const override { return 1; }
    Programs load(std::vector<kernel::Kernel> kernels) override {
        Programs programs;
        for (kernel::Kernel& kernel : kernels)
            programs.push_back(std::make_shared<InterpretedProgram>(std::move(kernel)));
        return programs;
    }
};

}  // namespace

std::unique_ptr<Device> make_interpreter_device() {
    return std::make_unique<InterpreterDevice>();
}

}  // namespace hemera
