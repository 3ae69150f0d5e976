// Included by language.cl.
#define CORNERS 3

typedef struct {
    char tag;
    short2 offset;
    int weights[CORNERS];
    long total;
    float scale;
} Shape;

int weight(Shape shape, int corner) { return shape.weights[corner % CORNERS] * shape.tag; }
