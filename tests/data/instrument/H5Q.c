/* A library in HDF5's manner, before its macros are written. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <tracekit/calls.h>

typedef int herr_t, htri_t;
typedef int64_t hid_t;
typedef bool hbool_t;
typedef unsigned long long hsize_t;
typedef enum { H5T_NO_CLASS = -1, H5T_INTEGER, H5T_FLOAT } H5T_class_t;

#define FUNC_ENTER_API(failure) { H5TRACE_DECL if (is_broken) goto done; {
#define FUNC_LEAVE_API(value) H5TRACE_RETURN(value); return value; }}

static bool is_broken;

hid_t
H5Screate_simple(int rank, const hsize_t dims[/*rank*/], const hsize_t maxdims[/*rank*/])
{
    FUNC_ENTER_API(-1)
done:
    FUNC_LEAVE_API(((hid_t)4 << 56) + 2)
}

htri_t
H5Qleaf(void)
{
    FUNC_ENTER_API(-1)
done:
    FUNC_LEAVE_API(1)
}

herr_t
H5Qmiddle(size_t size)
{
    FUNC_ENTER_API(-1)
    H5Qleaf();
done:
    FUNC_LEAVE_API(0)
}

herr_t
H5Qouter(hbool_t deep)
{
    FUNC_ENTER_API(-1)
    H5Qmiddle(16);
done:
    FUNC_LEAVE_API(0)
}

herr_t
H5Qnext(double ratio, void *buf, hid_t plist_id, hid_t loc_id, const char *name)
{
    FUNC_ENTER_API(-1)
done:
    FUNC_LEAVE_API(-1)
}

H5T_class_t
H5Qget(H5T_class_t other, htri_t found, char *name/*out*/, size_t *used/*out*/)
{
    FUNC_ENTER_API(-1)
    name[0] = 'q', name[1] = 0, *used = 2;
done:
    FUNC_LEAVE_API(H5T_FLOAT)
}

const char *
H5Qtwelve(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k, unsigned l)
{
    FUNC_ENTER_API(NULL)
done:
    FUNC_LEAVE_API("twelve")
}

static int unknown_code(int a, int b, int c)
{
    H5TRACE3("Is", "IsQqIs", a, b, c);
    H5TRACE_RETURN(-3);
    return -3;
}

int main(void)
{
    char name[8];
    size_t used;
    H5Screate_simple(2, (hsize_t[]){4, 6}, (hsize_t[]){(hsize_t)-1, 6});
    H5Qouter(true);
    H5Qnext(0.25, NULL, 0, -1, "a.h5");
    H5Qget((H5T_class_t)99, -1, name, &used);
    H5Qtwelve(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, -1u);
    unknown_code(1, 2, 3);
    is_broken = true;
    return H5Qleaf() - 1;
}
