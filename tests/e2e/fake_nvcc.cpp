// A stand-in for nvcc.exe, and for cl.exe under the real nvcc.exe. It adds its arguments, with those in options files,
// to the file in FAKE_LOG. FAKE_MOOD can make it fail, or hang with a child.
#include <windows.h>

#include <cstdio>
#include <string>
#include <vector>

namespace {

using Words = std::vector<std::wstring>;

void put(const std::wstring& path, const wchar_t* mode, const std::wstring& text) {
    FILE* file = _wfopen(path.c_str(), mode);
    std::fwrite(text.data(), sizeof text[0], text.size(), file);
    std::fclose(file);
}

/// In the local code page, as nvcc.exe has it.
std::wstring text_of(const std::wstring& path) {
    std::string bytes;
    FILE* file = _wfopen(path.c_str(), L"rb");
    for (int c = 0; (c = std::fgetc(file)) != EOF;) bytes += static_cast<char>(c);
    std::fclose(file);
    std::wstring text(bytes.size(), L'\0');
    const auto size = static_cast<int>(bytes.size());
    text.resize(MultiByteToWideChar(CP_ACP, 0, bytes.data(), size, text.data(), size));
    return text;
}

void add_options_file(Words& words, const std::wstring& text) {
    std::wstring word;
    bool in_quotes = false;
    for (const wchar_t c : text + L' ') {
        if (c == L'"' && !word.ends_with(L'\\')) {
            in_quotes = !in_quotes;
        } else if (in_quotes || iswspace(c) == 0) {
            word += c;
        } else if (!word.empty()) {
            words.push_back(word);
            word.clear();
        }
    }
}

void add_response_file(Words& words, const std::wstring& text) {
    int count = 0;
    wchar_t** cut = CommandLineToArgvW((L"cl " + text).c_str(), &count);
    words.insert(words.end(), cut + 1, cut + count);
}

std::wstring own_path() {
    std::wstring path(MAX_PATH, L'\0');
    path.resize(GetModuleFileNameW(nullptr, path.data(), MAX_PATH));
    return path;
}

void start_child() {
    STARTUPINFOW start{};
    PROCESS_INFORMATION child{};
    CreateProcessW(own_path().c_str(), std::wstring(L"child --hang").data(), nullptr, nullptr, TRUE, 0, nullptr,
                   nullptr, &start, &child);
}

}  // namespace

int wmain(int count, wchar_t** arguments) {
    const std::wstring first = count > 1 ? arguments[1] : L"";
    if (first == L"--version") return std::puts("Cuda compilation tools, release 13.0, V13.0.88"), 0;
    if (first == L"--list-gpu-code") return std::puts("sm_75\nsm_80\nsm_90"), 0;
    if (first == L"-E") return std::puts("__NV_MSC_VER 1938\n__NV_MSVC_LANG 201402\n__NV_MSC_FULL_VER 193833130"), 0;

    Words words;
    for (int i = 1; i < count; ++i) {
        const std::wstring word = arguments[i];
        if (word == L"--options-file") {
            add_options_file(words, text_of(arguments[++i]));
        } else if (word.starts_with(L'@')) {
            add_response_file(words, text_of(word.substr(1)));
        } else {
            words.push_back(word);
        }
    }
    std::wstring record;
    std::wstring output;
    for (std::size_t i = 0; i < words.size(); ++i) {
        record += words[i] + L'\t';
        if (words[i] == L"-o") output = words[i + 1];
        if (words[i].starts_with(L"-Fo")) output = words[i].substr(3);
    }
    put(_wgetenv(L"FAKE_LOG"), L"ab", record + L'\n');

    const std::wstring mood = _wgetenv(L"FAKE_MOOD") != nullptr ? _wgetenv(L"FAKE_MOOD") : L"";
    if (!output.empty()) CopyFileW(own_path().c_str(), output.c_str(), FALSE);
    if (output.ends_with(L".dll")) put(output.substr(0, output.size() - 3) + L"lib", L"wb", L"imports");
    if (mood == L"fail") return std::puts("C:\\a b\\k.cu(3): error C2065: 'x': undeclared identifier"), 2;
    if (mood != L"hang") return 0;
    if (first != L"--hang") start_child();
    Sleep(120'000);
    return 0;
}
