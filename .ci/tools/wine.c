/* A bcryptprimitives.dll for wine 8, which has none. Every Go program loads it as it starts,
 * so it also mends what else Go and lathe need of wine, even in a binary built for release. */
#include <windows.h>
#include <string.h>
#include <wchar.h>

BOOLEAN NTAPI SystemFunction036(PVOID buffer, ULONG size);

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE buffer, SIZE_T size) {
	return SystemFunction036(buffer, size);
}

typedef LONG (NTAPI *SetInformation)(HANDLE, PVOID, PVOID, ULONG, ULONG);
static SetInformation wine_set_information;

/* Windows frees a deleted file's name at once, and wine only when its last handle closes. So the file is first moved away. */
static void move_away(HANDLE file) {
	static LONG count;
	BY_HANDLE_FILE_INFORMATION about;
	if (!GetFileInformationByHandle(file, &about) || about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) return;

	const ULONG rename_class = 10;
	struct { FILE_RENAME_INFO to; WCHAR more[80]; } rename = {0};
	int length = swprintf(rename.to.FileName, 80, L"\\??\\Z:\\tmp\\lathe-wine-deleted\\%lu-%ld", GetCurrentProcessId(), InterlockedIncrement(&count));
	rename.to.FileNameLength = length * sizeof(WCHAR);
	ULONG_PTR io[2];
	wine_set_information(file, io, &rename, sizeof rename, rename_class);
}

/* os.RemoveAll falls back on the older way to delete if Windows says "not supported". Wine says "not implemented". */
static LONG NTAPI set_information(HANDLE file, PVOID io, PVOID information, ULONG size, ULONG class) {
	const LONG not_implemented = 0xC0000002, not_supported = 0xC00000BB;
	const ULONG delete_class = 64;
	LONG status = wine_set_information(file, io, information, size, class);
	if (status == not_implemented && class == delete_class) move_away(file);
	return status == not_implemented ? not_supported : status;
}

/* Wine's ReplaceFileW takes no long path, and leaves a stray file when the old one is in use. Windows's does neither. */
static BOOL WINAPI replace_file(LPCWSTR replaced, LPCWSTR replacement) {
	WCHAR aside[lstrlenW(replacement) + 2];
	lstrcatW(lstrcpyW(aside, replacement), L"~");
	return MoveFileExW(replaced, aside, 0) && DeleteFileW(aside) && MoveFileExW(replacement, replaced, 0);
}

static BOOL (WINAPI *wine_get_information)(HANDLE, BY_HANDLE_FILE_INFORMATION *);

/* Wine gives the time of a file's last change as that of its making. Windows gives zero where it does not know. */
static BOOL WINAPI get_information(HANDLE file, BY_HANDLE_FILE_INFORMATION *about) {
	BOOL done = wine_get_information(file, about);
	about->ftCreationTime = (FILETIME){0};
	return done;
}

/* DeleteFileW too frees the name at once. */
static BOOL WINAPI delete_file(LPCWSTR name) {
	const DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
	HANDLE file = CreateFileW(name, DELETE, share_all, NULL, OPEN_EXISTING, FILE_FLAG_DELETE_ON_CLOSE, NULL);
	if (file == INVALID_HANDLE_VALUE) return FALSE;
	move_away(file);
	return CloseHandle(file);
}

static BOOL (WINAPI *wine_get_times)(HANDLE, FILETIME *, FILETIME *, FILETIME *, FILETIME *);

/* Wine gives the caller's own processor time as that of every process, so none would ever seem idle. */
static BOOL WINAPI get_times(HANDLE process, FILETIME *created, FILETIME *exited, FILETIME *kernel, FILETIME *user) {
	BOOL done = wine_get_times(process, created, exited, kernel, user);
	if (process != GetCurrentProcess()) *kernel = *user = (FILETIME){0};
	return done;
}

/* Makes a function start with a jump to another. */
static void divert(void *from, void *to) {
	BYTE jump[12] = {0x48, 0xB8, [10] = 0xFF, 0xE0}; /* mov rax, to; jmp rax */
	memcpy(jump + 2, &to, sizeof to);
	DWORD protection;
	VirtualProtect(from, sizeof jump, PAGE_EXECUTE_READWRITE, &protection);
	memcpy(from, jump, sizeof jump);
	VirtualProtect(from, sizeof jump, protection, &protection);
}

/* Diverts those functions, and points ntdll's export at set_information.
 * Exports are 32-bit offsets, so this is linked just above ntdll. */
BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, LPVOID reserved) {
	BYTE *ntdll = (BYTE *)GetModuleHandleA("ntdll.dll");
	UINT_PTR offset = (BYTE *)set_information - ntdll;
	if (reason != DLL_PROCESS_ATTACH || offset > MAXDWORD) return TRUE;

	HMODULE kernel32 = GetModuleHandleA("kernel32.dll"), kernelbase = GetModuleHandleA("kernelbase.dll");
	wine_get_information = (void *)GetProcAddress(kernelbase, "GetFileInformationByHandle");
	divert(GetProcAddress(kernel32, "GetFileInformationByHandle"), get_information);
	wine_get_times = (void *)GetProcAddress(kernelbase, "GetProcessTimes");
	divert(GetProcAddress(kernel32, "GetProcessTimes"), get_times);
	divert(GetProcAddress(kernelbase, "DeleteFileW"), delete_file);
	divert(GetProcAddress(kernelbase, "ReplaceFileW"), replace_file);

	IMAGE_NT_HEADERS *headers = (IMAGE_NT_HEADERS *)(ntdll + ((IMAGE_DOS_HEADER *)ntdll)->e_lfanew);
	IMAGE_EXPORT_DIRECTORY *exports = (IMAGE_EXPORT_DIRECTORY *)(ntdll + headers->OptionalHeader.DataDirectory[0].VirtualAddress);
	DWORD *names = (DWORD *)(ntdll + exports->AddressOfNames);
	WORD *ordinals = (WORD *)(ntdll + exports->AddressOfNameOrdinals);
	for (DWORD i = 0; i < exports->NumberOfNames; i++) {
		if (strcmp((char *)ntdll + names[i], "NtSetInformationFile") != 0) continue;
		DWORD *entry = (DWORD *)(ntdll + exports->AddressOfFunctions) + ordinals[i];
		DWORD protection;
		wine_set_information = (SetInformation)(ntdll + *entry);
		VirtualProtect(entry, sizeof *entry, PAGE_READWRITE, &protection);
		*entry = offset;
		VirtualProtect(entry, sizeof *entry, protection, &protection);
	}
	GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (LPCSTR)set_information, &self);
	return TRUE;
}
