#include "os/files.hpp"

#include <array>

#include "os/environment.hpp"
#include "os/io.hpp"
#include "os/path.hpp"
#include "os/windows/win32.hpp"

namespace cudac::os {
namespace {

std::int64_t nanoseconds(const FILETIME& time) {
    constexpr std::int64_t ticks_before_1970 = 116'444'736'000'000'000;
    const auto ticks = static_cast<std::int64_t>(std::uint64_t{time.dwHighDateTime} << 32U | time.dwLowDateTime);
    return std::max<std::int64_t>(ticks - ticks_before_1970, 0) * 100;
}

/// Directories too.
Descriptor open_name(const std::string& path, DWORD access) {
    return descriptor_of(CreateFileW(native_path(path).c_str(), access,
                                     FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr, OPEN_EXISTING,
                                     FILE_FLAG_BACKUP_SEMANTICS, nullptr));
}

std::string system_temporary_directory() {
    return narrowed(text_from([](wchar_t* text, DWORD size) { return GetTempPathW(size, text); }));
}

}  // namespace

FileStatus status(const std::string& path) {
    const auto file = open_name(path, FILE_READ_ATTRIBUTES);
    if (!file) return {};
    BY_HANDLE_FILE_INFORMATION facts{};
    if (GetFileType(handle_of(file.number())) != FILE_TYPE_DISK ||
        GetFileInformationByHandle(handle_of(file.number()), &facts) == 0)
        return {.type = FileType::other};
    const auto modified_ns = nanoseconds(facts.ftLastWriteTime);
    return {.type = (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? FileType::directory : FileType::regular,
            .stamp = {facts.dwVolumeSerialNumber, std::uint64_t{facts.nFileIndexHigh} << 32U | facts.nFileIndexLow,
                      std::uint64_t{facts.nFileSizeHigh} << 32U | facts.nFileSizeLow, modified_ns, modified_ns},
            .executable = lower(path).ends_with(".exe")};
}

bool has_trusted_owner(const std::string& path) {
    PSID owner = nullptr;
    PSECURITY_DESCRIPTOR security = nullptr;
    if (GetNamedSecurityInfoW(native_path(path).data(), SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION, &owner, nullptr,
                              nullptr, nullptr, &security) != ERROR_SUCCESS)
        return false;
    struct {
        TOKEN_USER token;
        std::array<char, SECURITY_MAX_SID_SIZE> room_for_its_id;
    } user{};
    DWORD size = 0;
    HANDLE token = nullptr;
    OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token);
    const auto closer = descriptor_of(token);
    const bool is_trusted =
        owner != nullptr &&
        (IsWellKnownSid(owner, WinBuiltinAdministratorsSid) != 0 || IsWellKnownSid(owner, WinLocalSystemSid) != 0 ||
         (GetTokenInformation(token, TokenUser, &user, sizeof user, &size) != 0 &&
          EqualSid(owner, user.token.User.Sid) != 0));
    LocalFree(security);
    return is_trusted;
}

bool name_exists(const std::string& path) {
    return GetFileAttributesW(native_path(path).c_str()) != INVALID_FILE_ATTRIBUTES;
}

bool is_link(const std::string& path) {
    return name_exists(path) && (GetFileAttributesW(native_path(path).c_str()) & FILE_ATTRIBUTE_REPARSE_POINT) != 0;
}

bool is_writable_directory(const std::string& path) { return is_directory(path) && open_name(path, FILE_ADD_FILE); }

std::int64_t file_clock_ns() {
    FILETIME now{};
    GetSystemTimeAsFileTime(&now);
    return nanoseconds(now);
}

std::int64_t wall_clock_ns() { return file_clock_ns(); }

std::string working_directory() {
    return narrowed(text_from([](wchar_t* text, DWORD size) { return GetCurrentDirectoryW(size, text); }));
}

std::string real_path(const std::string& path) {
    constexpr std::string_view network = R"(\\?\UNC)";
    constexpr std::string_view local = R"(\\?\)";
    const auto file = open_name(path, FILE_READ_ATTRIBUTES);
    const auto real = narrowed(text_from(
        [&](wchar_t* text, DWORD size) { return GetFinalPathNameByHandleW(handle_of(file.number()), text, size, 0); }));
    if (real.starts_with(network)) return '\\' + real.substr(network.size());
    return real.starts_with(local) ? real.substr(local.size()) : path;
}

Words list_directory(const std::string& path) {
    Words names;
    WIN32_FIND_DATAW entry{};
    HANDLE search = FindFirstFileW(native_path(path::join(path, "*")).c_str(), &entry);
    if (search == INVALID_HANDLE_VALUE) return names;
    do {
        if (auto name = narrowed(entry.cFileName); !is_one_of(name, {".", ".."})) names.push_back(std::move(name));
    } while (FindNextFileW(search, &entry) != 0);
    FindClose(search);
    std::sort(names.begin(), names.end());
    return names;
}

bool make_directory(const std::string& path, Access /*access*/) {
    return CreateDirectoryW(native_path(path).c_str(), nullptr) != 0;
}

/// Making a link takes a privilege, so this is a copy.
void replace_with_link(const std::string& path, const std::string& target) {
    copy_file(path::join(path::parent(path), target), path);
}

bool rename_without_flush(const std::string& from, const std::string& to) { return rename_file(from, to); }

bool rename_file(const std::string& from, const std::string& to) {
    return MoveFileExW(native_path(from).c_str(), native_path(to).c_str(), MOVEFILE_REPLACE_EXISTING) != 0;
}

bool remove_file(const std::string& path) { return DeleteFileW(native_path(path).c_str()) != 0; }

void remove_empty_directory(const std::string& path) { RemoveDirectoryW(native_path(path).c_str()); }

void touch(const std::string& path) {
    FILETIME now{};
    GetSystemTimeAsFileTime(&now);
    SetFileTime(handle_of(open_name(path, FILE_WRITE_ATTRIBUTES).number()), nullptr, nullptr, &now);
}

std::string user_runtime_directory() {
    const auto own = Environment::current().get("LOCALAPPDATA");
    return own.empty() ? "" : path::join(own, "cudac");
}

TemporaryDirectory::TemporaryDirectory(const std::string& parent)
    : path_(temporary_name_beside(
          path::join(is_writable_directory(parent) ? real_path(parent) : system_temporary_directory(), "cudac"))) {
    if (!make_directory(path_, Access::private_to_user)) fail("make a temporary directory in", path::parent(path_));
}

}  // namespace cudac::os
