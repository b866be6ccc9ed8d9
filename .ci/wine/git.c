/* Stands in for git.exe under wine, by handing each call to git_relay.py on loopback.
 *
 * It sends its folder, the number of its arguments, each argument, its environment and its input.
 * It gets back an exit code and the two outputs. All but the input come after their size in bytes.
 */
#include <winsock2.h>
#include <windows.h>
#include <stdlib.h>
#include <wchar.h>

static SOCKET relay;
static char buffer[65536];

static void send_number(int number) {
    send(relay, (const char *)&number, sizeof number, 0);
}

static void send_text(const wchar_t *text, size_t characters) {
    int size = characters * sizeof(wchar_t);
    send_number(size);
    send(relay, (const char *)text, size, 0);
}

static int receive_number(void) {
    int number;
    for (int filled = 0, got; filled < sizeof number; filled += got) {
        got = recv(relay, (char *)&number + filled, sizeof number - filled, 0);
        if (got <= 0) exit(128);
    }
    return number;
}

static void pass_on(DWORD stream) {
    DWORD written;
    for (int left = receive_number(), got; left > 0; left -= got) {
        got = recv(relay, buffer, min(left, sizeof buffer), 0);
        if (got <= 0) exit(128);
        WriteFile(GetStdHandle(stream), buffer, got, &written, NULL);
    }
}

int wmain(int count, wchar_t **words) {
    const char *port = getenv("ENSEMBRA_TEST_GIT_PORT");
    if (!port) return 128;
    WSADATA started;
    WSAStartup(MAKEWORD(2, 2), &started);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(atoi(port))};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    relay = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(relay, (struct sockaddr *)&address, sizeof address)) return 128;

    static wchar_t folder[32768];
    send_text(folder, GetCurrentDirectoryW(32768, folder));
    send_number(count - 1);
    for (int i = 1; i < count; i++) send_text(words[i], wcslen(words[i]));
    wchar_t *variables = GetEnvironmentStringsW();
    wchar_t *end = variables;
    while (*end) end += wcslen(end) + 1;
    send_text(variables, end - variables);
    DWORD got;
    while (ReadFile(GetStdHandle(STD_INPUT_HANDLE), buffer, sizeof buffer, &got, NULL) && got)
        send(relay, buffer, got, 0);
    shutdown(relay, SD_SEND);

    int code = receive_number();
    pass_on(STD_OUTPUT_HANDLE);
    pass_on(STD_ERROR_HANDLE);
    return code;
}
