/* How Partikern reports failure. The library never prints, exits or aborts in a call. */
#pragma once

#ifdef __cplusplus
#define PTK_BEGIN_DECLS extern "C" {
#define PTK_END_DECLS }
#else
#define PTK_BEGIN_DECLS
#define PTK_END_DECLS
#endif

#define PTK_API __attribute__((visibility("default")))

PTK_BEGIN_DECLS

typedef enum ptk_status {
    PTK_OK = 0,
    PTK_ERR_ARGUMENT = 1,    /* a value that the caller chose is wrong */
    PTK_ERR_INPUT = 2,       /* a file is missing, unreadable, damaged, or does not fit the others */
    PTK_ERR_UNSUPPORTED = 3, /* a valid request that this build or machine cannot serve */
    PTK_ERR_MEMORY = 4,
    PTK_ERR_SYSTEM = 5,  /* the operating system refused, as when a disk is full */
    PTK_ERR_NUMERIC = 6, /* a computation gave infinity or NaN */
    PTK_ERR_DEVICE = 7,  /* the accelerator or its driver failed; what it held is lost */
    PTK_ERR_PEER = 8,    /* another rank died, stopped, failed or disagreed; the communicators are lost */
} ptk_status;

/** Why this thread's last failing call failed. Valid until its next call into the library. */
PTK_API const char *ptk_error_message(void);

PTK_END_DECLS
