typedef struct { float x, y, z, vx, vy, vz; } Particle;
typedef struct { float step, gravity, floor; } World;

kernel void particles(global const Particle *in, global Particle *out, World world)
{
    Particle p = in[get_global_id(0)];
    p.vz -= world.gravity * world.step;
    p.x += p.vx * world.step, p.y += p.vy * world.step, p.z += p.vz * world.step;
    if (p.z < world.floor)
        p.vz = -p.vz;
    out[get_global_id(0)] = p;
}
