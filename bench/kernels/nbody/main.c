#include <math.h>
#include <stdio.h>

typedef struct {
    double x, y, z, vx, vy, vz, mass;
} Body;

static Body orbiting(double radius, double mass) {
    return (Body){radius, 0, 0, 0, radius == 0 ? 0 : sqrt(1 / radius), 0.001 * radius, mass};
}

static void advance(Body *bodies, int count, double dt) {
    for (int i = 0; i < count; i++) {
        Body *body = &bodies[i];
        for (int j = i + 1; j < count; j++) {
            Body *other = &bodies[j];
            double dx = body->x - other->x, dy = body->y - other->y, dz = body->z - other->z;
            double squared = dx * dx + dy * dy + dz * dz;
            double scale = dt / (squared * sqrt(squared));
            body->vx -= dx * other->mass * scale;
            body->vy -= dy * other->mass * scale;
            body->vz -= dz * other->mass * scale;
            other->vx += dx * body->mass * scale;
            other->vy += dy * body->mass * scale;
            other->vz += dz * body->mass * scale;
        }
        body->x += dt * body->vx;
        body->y += dt * body->vy;
        body->z += dt * body->vz;
    }
}

int main(void) {
    Body bodies[5] = {orbiting(0, 1)};
    for (int planet = 1; planet < 5; planet++) bodies[planet] = orbiting(5.0 * planet, 0.0002 * planet);
    for (int step = 0; step < 3000000; step++) advance(bodies, 5, 0.01);
    double total = 0;
    for (int i = 0; i < 5; i++) total = total + bodies[i].x + bodies[i].y + bodies[i].z;
    printf("%.3f\n", total);
}
