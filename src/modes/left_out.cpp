#include "modes/left_out.hpp"

#include "diagnostics/names.hpp"
#include "launch/resources.hpp"
#include "os/linux/interceptor_protocol.hpp"

namespace cudac::modes {
namespace {

constexpr std::string_view assertion_prototype = R"(.extern .func __assertfail(
.param .b64 __assertfail_param_0, .param .b64 __assertfail_param_1, .param .b32 __assertfail_param_2,
.param .b64 __assertfail_param_3, .param .b64 __assertfail_param_4);
)";

/// Only the grid's first thread reports. The kernels share this function, which keeps them quick to compile.
constexpr std::string_view failing_function = R"(.func __cudac_fail(.param .b64 kernel)
{
.reg .b32 %any, %one; .reg .b64 %text; .reg .pred %is_other;
mov.u32 %any, %tid.x; mov.u32 %one, %tid.y; or.b32 %any, %any, %one; mov.u32 %one, %tid.z; or.b32 %any, %any, %one;
mov.u32 %one, %ctaid.x; or.b32 %any, %any, %one; mov.u32 %one, %ctaid.y; or.b32 %any, %any, %one;
mov.u32 %one, %ctaid.z; or.b32 %any, %any, %one;
setp.ne.u32 %is_other, %any, 0;
@%is_other ret;
.param .b64 message; .param .b64 file; .param .b32 line; .param .b64 function; .param .b64 character;
cvta.global.u64 %text, __cudac_message; st.param.b64 [message], %text;
cvta.global.u64 %text, __cudac_file; st.param.b64 [file], %text;
st.param.b32 [line], 0;
ld.param.b64 %text, [kernel]; st.param.b64 [function], %text;
st.param.b64 [character], 1;
call __assertfail, (message, file, line, function, character);
ret;
}
)";

/// Its own names for the C library's functions cannot clash with what the source has declared.
constexpr std::string_view host_support = R"(extern "C" {{
int __cudac_print(int, const char*, ...) __asm__("dprintf");
int __cudac_open(const char*, int, ...) __asm__("open");
char* __cudac_getenv(const char*) __asm__("getenv");
int __cudac_flush(void*) __asm__("fflush");
void __cudac_exit(int) __asm__("_exit");
void* __cudac_dlopen(const char*, int) __asm__("dlopen") __attribute__((weak));
int (*__cudac_dlsym(void*, const char*))() __asm__("dlsym") __attribute__((weak));
__attribute__((weak, visibility("hidden"))) int __cudac_has_spoken = 0;
}}
static void __cudac_stop(const char* message) {{
  const int to_append = 02001;
  __cudac_flush(nullptr);
  __cudac_print(2, "cudac: error: %s\n", message);
  if (const char* tally = __cudac_getenv("{}")) __cudac_print(__cudac_open(tally, to_append), "{}%s\n", message);
  __cudac_exit(1);
}}
namespace {{
struct __cudac_last_check {{
  ~__cudac_last_check() {{
    const int only_if_loaded = 5, failed_assertion = 710;
    void* driver = __cudac_dlopen ? __cudac_dlopen("libcuda.so.1", only_if_loaded) : nullptr;
    if (driver && __cudac_dlsym(driver, "cuCtxSynchronize")() == failed_assertion)
      __cudac_stop("a kernel failed an assertion. If it was left out, add it to --only-kernels or kernels.only");
  }}
}};
}}
__attribute__((constructor)) static void __cudac_speak() {{
  if (__cudac_has_spoken++) return;
  // A thread's objects are destroyed before the CUDA runtime lets go of the GPU.
  static thread_local __cudac_last_check check __attribute__((unused));
  __cudac_print(2, "cudac: note: this was built with kernels.only, and lacks some of its kernels. Do not ship it\n");
}}
)";

std::string ptx_string(std::string_view name, std::string_view text) {
    const std::vector<unsigned char> bytes(text.begin(), text.end());
    return fmt::format(".global .align 1 .b8 {}[{}] = {{{}}};\n", name, bytes.size() + 1, fmt::join(bytes, ","));
}

std::string describe_launch(std::string_view name, std::string_view symbol) {
    return fmt::format("the kernel {} was launched, but this build left it out. Add it with --only-kernels {}", name,
                       symbol);
}

}  // namespace

std::string with_failing_kernels(std::string_view ptx) {
    std::string text;
    std::size_t done = 0;
    for (const auto& kernel : list_kernels(ptx)) {
        if (!kernel.id) continue;
        const auto variable = fmt::format("{}{}", launch::left_out_prefix, kernel.symbol);
        text += ptx.substr(done, kernel.start - done);
        if (done == 0) {
            if (!contains(text, ".func __assertfail")) text += assertion_prototype;
            text += ptx_string("__cudac_message",
                               "this build left the kernel out. Add it to --only-kernels or kernels.only");
            text += ptx_string("__cudac_file", "cudac");
            text += failing_function;
        }
        text += ptx_string(variable, diagnostics::demangled(kernel.symbol));
        text += ptx.substr(kernel.start, kernel.mark - kernel.start);
        text += fmt::format(
            "\t{{ .reg .b64 %name; .param .b64 name; cvta.global.u64 %name, {}; "
            "st.param.b64 [name], %name; call __cudac_fail, (name); }}\n",
            variable);
        done = kernel.mark;
    }
    return text += ptx.substr(done);
}

std::string with_failing_launches(std::string_view stub, const Words& left_out) {
    constexpr std::string_view registration = "__cudaRegisterEntry(";
    if (left_out.empty()) return std::string(stub);
    // A kernel's function and its registration name it by the same expression, and the registration has its symbol.
    const std::set<std::string_view> wanted(left_out.begin(), left_out.end());
    std::map<std::string_view, std::string> symbols;
    for (auto at = stub.find(registration); at != std::string_view::npos; at = stub.find(registration, at + 1)) {
        const auto arguments = between(stub.substr(at), ", ", ";");
        const auto two = arguments.substr(0, arguments.rfind(", "));
        const auto symbol = two.substr(two.rfind(", ") + 2);
        if (wanted.contains(symbol)) symbols[two.substr(0, two.rfind(", "))] = symbol;
    }
    auto text = fmt::format(host_support, os::interceptor_protocol::tally_variable, launch_in_tally);
    while (!stub.empty()) {
        std::string line(take_line(stub));
        const auto launch = between(line, "__cudaLaunch(((char *)", ";");
        for (auto end = launch.size(); end != 0 && end != std::string_view::npos;) {
            end = launch.rfind(')', end - 1);
            const auto found = symbols.find(launch.substr(0, end));
            if (found == symbols.end()) continue;
            const auto message = describe_launch(diagnostics::demangled(found->second), found->second);
            line.insert(line.find("__cudaLaunch(("),
                        fmt::format("__cudac_stop(\"{}\"); ", backslash_before(message, "\\\"?")));
            break;
        }
        (text += line) += '\n';
    }
    return text;
}

}  // namespace cudac::modes
