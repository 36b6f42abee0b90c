/* Written by kernellib/scripts/derive_coefficients.py. Coefficients start at degree 0.
   Each error is scaled as the script says, mostly to the result of the builtin. */

#define LN2_PART0 BY_PRECISION(0x1.62e4p-1f, 0x1.62e42fefa3p-1)
#define LN2_PART1 BY_PRECISION(0x1.7f7d1cp-20f, 0x1.3de6af278ece6p-42)
#define LOG10_2_PART0 BY_PRECISION(0x1.344p-2f, 0x1.34413509f7p-2)
#define LOG10_2_PART1 BY_PRECISION(0x1.3509f6p-18f, 0x1.3fde623e2566bp-43)
#define HALF_PI_PART0 BY_PRECISION(0x1.921fb4p+0f, 0x1.921fb54442d18p+0)
#define HALF_PI_PART1 BY_PRECISION(0x1.4442dp-24f, 0x1.1a62633145c06p-54)
#define HALF_PI_PART2 BY_PRECISION(0x1.846988p-48f, 0x1.c1cd129024e08p-107)
#define SHORT_HALF_PI_PART0 0x1.921fb544p+0
#define SHORT_HALF_PI_PART1 0x1.0b4611a6p-34
#define SHORT_HALF_PI_PART2 0x1.3198a2ep-69
#define SHORT_HALF_PI_PART3 0x1.b839a252049c1p-104
#define LOG2E_REST BY_PRECISION(0x1.4ae0cp-26f, 0x1.777d0ffda0d24p-56)
#define PI_REST BY_PRECISION(-0x1.777a5cp-24f, 0x1.1a62633145c07p-53)
#define INVERSE_PI_REST BY_PRECISION(0x1.b9391p-27f, -0x1.6b01ec5417056p-56)
#define ERF_SQUARE_LIMIT BY_PRECISION(0x1.dp+3f, 0x1.18p+5)
#define ERFC_LIMIT BY_PRECISION(0x1.48p+3f, 0x1.b8p+4)
#define GAMMA_LIMIT BY_PRECISION(0x1.68p+5f, 0x1.7cp+7)
#define POW_CUBIC 0x1.ec709dc3a03fdp-1
#define HALF_LOG_TWO_PI 0x1.d67f1c864beb5p-1
#define GAMMA_SHIFT 4
#define STIRLING_START 8
/* 2/pi in base 2^64, from its integer part on. */
#define TWO_OVER_PI_WORDS 0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, \
    0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, \
    0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, \
    0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, \
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, \
    0x56033046fc7b6bab

#if IS_FLOAT
/* e^x on [-0.3466, 0.3466], within 6.4e-08 */
POLYNOMIAL(exp_near_zero, 0x1p+0f, 0x1.ffffeep-1f, 0x1.fffdbep-2f, 0x1.555d5p-3f, 0x1.573cb8p-5f,
    0x1.0eb484p-7f)
/* 2^x on [-0.5001, 0.5001], within 6.3e-08 */
POLYNOMIAL(exp2_near_zero, 0x1p+0f, 0x1.62e424p-1f, 0x1.ebf9b4p-3f, 0x1.c6babep-5f, 0x1.3cece6p-7f,
    0x1.5aaaaep-10f)
/* 2^x on [-0.5001, 0.5001], within 2.2e-09 */
POLYNOMIAL(exp2_near_zero_finely, 0x1p+0f, 0x1.62e43p-1f, 0x1.ebfbdap-3f, 0x1.c6af74p-5f,
    0x1.3b2f02p-7f, 0x1.5f0cb8p-10f, 0x1.40ccfp-13f)
/* 10^x on [-0.1505, 0.1505], within 6.3e-08 */
POLYNOMIAL(exp10_near_zero, 0x1p+0f, 0x1.26bb12p+1f, 0x1.5350cep+1f, 0x1.04761ap+1f, 0x1.2d8346p+0f,
    0x1.11efd6p-1f)
/* (e^x - 1 - x) / x^2 on [-0.3466, 0.3466], within 1.4e-08 */
POLYNOMIAL(expm1_tail, 0x1p-1f, 0x1.5554bp-3f, 0x1.5554dep-5f, 0x1.12279cp-7f, 0x1.6d58ep-10f)
/* (sinh(r) - r) / r^3 at x = r^2 on [0, 0.1202], within 1.3e-08 */
POLYNOMIAL(sinh_tail, 0x1.5554bp-3f, 0x1.122798p-7f)
/* (cosh(r) - 1) / r^2 at x = r^2 on [0, 0.1202], within 1.1e-10 */
POLYNOMIAL(cosh_tail, 0x1p-1f, 0x1.5554e2p-5f, 0x1.6d5392p-10f)
/* (log(1 + x) - x) / x^2 on [-0.2929, 0.4142], within 3.0e-08 */
POLYNOMIAL(log_tail, -0x1.fffffap-2f, 0x1.5556f4p-2f, -0x1.0004b2p-2f, 0x1.98d2bap-3f,
    -0x1.53599ep-3f, 0x1.3181eap-3f, -0x1.251962p-3f, 0x1.66087cp-4f)
/* (log(1 + x) - x) / x^2 on [-0.2929, 0.4142], within 4.2e-09 */
POLYNOMIAL(log_tail_finely, -0x1.fffff8p-2f, 0x1.55555p-2f, -0x1.000432p-2f, 0x1.99a418p-3f,
    -0x1.5425c4p-3f, 0x1.226e3ap-3f, -0x1.0f3fe4p-3f, 0x1.085ef4p-3f, -0x1.3840eep-4f)
/* 2 (atanh(s) - s) / (s^3 log(2)) at x = s^2 on [0, 0.02944], within 8.2e-10 */
POLYNOMIAL(pow_log_tail, 0x1.ec70d2p-1f, 0x1.274ca4p-1f, 0x1.b93d7ap-2f)
/* x^(-1/3) on [0.35, 2.83], within 3.1e-03 */
POLYNOMIAL(inverse_cbrt_seed, 0x1.025c76p+1f, -0x1.333d8p+1f, 0x1.29b2d8p+1f, -0x1.3fa062p+0f,
    0x1.5a9b5ep-2f, -0x1.28106ap-5f)
/* sin(r) / r at x = r^2 on [0, 0.6862], within 6.1e-09 */
POLYNOMIAL(sin_ratio, 0x1p+0f, -0x1.55554p-3f, 0x1.110524p-7f, -0x1.988efcp-13f)
/* cos(r) at x = r^2 on [0, 0.6862], within 6.0e-08 */
POLYNOMIAL(cos_near_zero, 0x1p+0f, -0x1.ffff94p-2f, 0x1.5538ep-5f, -0x1.6367e6p-10f)
/* tan(r) / r at x = r^2 on [0, 0.6862], within 2.7e-08 */
POLYNOMIAL(tan_ratio_above, 0x1p+0f, -0x1.889166p-4f)
POLYNOMIAL(tan_ratio_below, 0x1p+0f, -0x1.b779dep-2f, 0x1.3edbcp-7f)
/* sin(pi r) / r at x = r^2 on [0, 0.0625], within 2.8e-08 */
POLYNOMIAL(sinpi_ratio, 0x1.921fb6p+1f, -0x1.4abbeep+2f, 0x1.466bd8p+1f, -0x1.2f785ap-1f)
/* cos(pi r) at x = r^2 on [0, 0.0625], within 3.9e-08 */
POLYNOMIAL(cospi_near_zero, 0x1p+0f, -0x1.3bd39cp+2f, 0x1.03b068p+2f, -0x1.4e7de8p+0f)
/* (asin(s) - s) / s^3 at x = s^2 on [0, 0.25], within 5.0e-09 */
POLYNOMIAL(asin_tail, 0x1.5555cap-3f, 0x1.33016cp-4f, 0x1.7489e4p-5f, 0x1.8bb86ep-6f,
    0x1.59c99ep-5f)
/* atan(t) / t at x = t^2 on [0, 1], within 1.7e-08 */
POLYNOMIAL(atan_ratio, 0x1p+0f, -0x1.5554dcp-2f, 0x1.9978eep-3f, -0x1.230abp-3f, 0x1.b4dfdcp-4f,
    -0x1.3553f6p-4f, 0x1.61f768p-5f, -0x1.0c243p-6f, 0x1.7ec274p-9f)
/* erf(a) / a at x = a^2 on [0, 14.5], within 3.0e-07 */
POLYNOMIAL(erf_ratio_above, 0x1.20dd7p+0f, 0x1.705316p-2f, 0x1.254072p-4f, 0x1.49ecd2p-7f,
    0x1.0e2c48p-12f, -0x1.92613cp-20f)
POLYNOMIAL(erf_ratio_below, 0x1p+0f, 0x1.4ddf1cp-1f, 0x1.72678ap-3f, 0x1.c60fd8p-6f, 0x1.37a2dap-9f)
/* erfc(x) e^(x^2) on [0, 10.25], within 4.4e-07 */
POLYNOMIAL(erfc_ratio_above, 0x1p+0f, 0x1.05ffc4p+0f, 0x1.e91d3cp-2f, 0x1.89f296p-4f)
POLYNOMIAL(erfc_ratio_below, 0x1p+0f, 0x1.136dfcp+1f, 0x1.e7ec2ep+0f, 0x1.b12d46p-1f,
    0x1.5d2ab6p-3f)
/* x! e^x / (x + GAMMA_SHIFT)^(x + 1/2) on [0, 45], within 3.0e-08 */
POLYNOMIAL(gamma_ratio_above, 0x1p-1f, 0x1.7d58ecp-2f, 0x1.7ab4ep-4f, 0x1.f5753p-8f)
POLYNOMIAL(gamma_ratio_below, 0x1p+0f, 0x1.d5550ep+0f, 0x1.ffff1ep-1f, 0x1.55541p-3f)
/* log(x!) / (x (x - 1)) on [0, 7], within 3.6e-08 */
POLYNOMIAL(lgamma_ratio_above, 0x1.2788dp-1f, 0x1.627d1cp-1f, 0x1.b28d32p-3f, 0x1.e57458p-7f,
    0x1.d53bcp-15f)
POLYNOMIAL(lgamma_ratio_below, 0x1p+0f, 0x1.9fd6aap+0f, 0x1.93b754p-1f, 0x1.f66efep-4f,
    0x1.20289cp-8f)
/* a times what Stirling's formula lacks of lgamma(a), at x = a^-2 on [0, 0.01562], within 1.9e-10
   */
POLYNOMIAL(stirling_tail, 0x1.555546p-4f, -0x1.6a1b48p-9f)
/* 2^x on [-0.5001, 0.5001], within 2.2e-06 */
POLYNOMIAL(exp2_roughly, 0x1p+0f, 0x1.62e19ap-1f, 0x1.ec0634p-3f, 0x1.c9dc92p-5f, 0x1.3947bp-7f)
/* log2(1 + x) / x on [-0.2929, 0.4142], within 7.4e-06 */
POLYNOMIAL(log2_ratio_roughly, 0x1.7154e4p+0f, -0x1.7141f4p-1f, 0x1.eb544cp-2f, -0x1.774aa4p-2f,
    0x1.45d18ep-2f, -0x1.a63292p-3f)
/* sin(r) / r at x = r^2 on [0, 0.6241], within 1.9e-06 */
POLYNOMIAL(sin_ratio_roughly, 0x1p+0f, -0x1.5543cp-3f, 0x1.0b6de2p-7f)
/* cos(r) at x = r^2 on [0, 0.6241], within 1.5e-05 */
POLYNOMIAL(cos_roughly, 0x1p+0f, -0x1.ffbfb4p-2f, 0x1.4b5144p-5f)
/* sin(2 pi r) / r at x = r^2 on [0, 0.25], within 1.2e-07 */
POLYNOMIAL(sin_ratio_of_turns, 0x1.921fb2p+2f, -0x1.4abb7p+5f, 0x1.46646ep+6f, -0x1.3261c4p+6f,
    0x1.4a1856p+5f, -0x1.8b2554p+3f)
/* cos(2 pi r) at x = r^2 on [0, 0.25], within 8.7e-07 */
POLYNOMIAL(cos_of_turns, 0x1p+0f, -0x1.3bd326p+4f, 0x1.03b89ep+6f, -0x1.5525ep+6f, 0x1.d6d356p+5f,
    -0x1.529e52p+4f)
/* x^(-1/2) on [0.75, 0.8438], within 1.6e-05 */
POLYNOMIAL(rsqrt_correction, 0x1.0d19f2p+1f, -0x1.c2cc1cp+0f, 0x1.5388acp-1f)

#else
/* e^x on [-0.3466, 0.3466], within 1.7e-16 */
POLYNOMIAL(exp_near_zero, 0x1p+0, 0x1.0000000000012p+0, 0x1.ffffffffffddap-2, 0x1.555555554d713p-3,
    0x1.55555555a2b4ep-5, 0x1.1111112ab2633p-7, 0x1.6c16c0900a4b2p-10, 0x1.a0198096b8afdp-13,
    0x1.a01bdfb4878fcp-16, 0x1.72f440e5c4e8ep-19, 0x1.26cac8bebc8d7p-22)
/* 2^x on [-0.5001, 0.5001], within 1.7e-16 */
POLYNOMIAL(exp2_near_zero, 0x1p+0, 0x1.62e42fefa3a08p-1, 0x1.ebfbdff82c37cp-3, 0x1.c6b08d703f8f3p-5,
    0x1.3b2ab6fbeca2ep-7, 0x1.5d87fe996bb28p-10, 0x1.430912345fffp-13, 0x1.ffcb5db861737p-17,
    0x1.62c1bba6a3b9dp-20, 0x1.b66dc3edca75cp-24, 0x1.e2fe0ec3f295fp-28)
/* 2^x on [-0.5001, 0.5001], within 3.7e-18 */
POLYNOMIAL(exp2_near_zero_finely, 0x1p+0, 0x1.62e42fefa39fp-1, 0x1.ebfbdff82c59ap-3,
    0x1.c6b08d7049e04p-5, 0x1.3b2ab6fba14aep-7, 0x1.5d87fe790b286p-10, 0x1.4309130bb3272p-13,
    0x1.ffcbfac5c6bccp-17, 0x1.62bfce4a59be5p-20, 0x1.b528020e73b47p-24, 0x1.e61145390c282p-28,
    0x1.e5a64c3bbfc91p-32)
/* 10^x on [-0.1505, 0.1505], within 2.9e-18 */
POLYNOMIAL(exp10_near_zero, 0x1p+0, 0x1.26bb1bbb55516p+1, 0x1.53524c73cea76p+1, 0x1.0470591de2b5p+1,
    0x1.2bd7609fd52b2p+0, 0x1.1429ffd21cb84p-1, 0x1.a7ed70a12dbbp-3, 0x1.16e4def6750d9p-4,
    0x1.41165f5f5ab84p-6, 0x1.4899be2f9c49ap-8, 0x1.2f736bdf36785p-10, 0x1.f7b3f635c981ap-13)
/* (e^x - 1 - x) / x^2 on [-0.3466, 0.3466], within 1.8e-17 */
POLYNOMIAL(expm1_tail, 0x1.0000000000005p-1, 0x1.555555555555cp-3, 0x1.55555555520f2p-5,
    0x1.111111110e81p-7, 0x1.6c16c17f383ebp-10, 0x1.a01a01b56bc95p-13, 0x1.a019a68290216p-16,
    0x1.71ddeafbbd47ep-19, 0x1.28a2af8c39fd6p-22, 0x1.af751f4f71d97p-26)
/* (sinh(r) - r) / r^3 at x = r^2 on [0, 0.1202], within 2.7e-19 */
POLYNOMIAL(sinh_tail, 0x1.5555555555559p-3, 0x1.111111110f64ep-7, 0x1.a01a01b00762ap-13,
    0x1.71ddf8045e3ffp-19, 0x1.af5f4034396b4p-26)
/* (cosh(r) - 1) / r^2 at x = r^2 on [0, 0.1202], within 3.6e-18 */
POLYNOMIAL(cosh_tail, 0x1.000000000000cp-1, 0x1.555555554fep-5, 0x1.6c16c18608fbbp-10,
    0x1.a01995b493a34p-16, 0x1.28b0fcfdfbfacp-22)
/* 2 (atanh(s) - s) / s^3 at x = s^2 on [0, 0.02944], within 1.2e-18 */
POLYNOMIAL(log_tail, 0x1.5555555555592p-1, 0x1.999999997ff2dp-2, 0x1.24924941dfe54p-2,
    0x1.c71c521593151p-3, 0x1.74663caa0f1c4p-3, 0x1.39a1ef8fc871fp-3, 0x1.2f0376b296facp-3)
/* 2 (atanh(s) - s) / (s^3 log(2)) - POW_CUBIC at x = s^2 on [0, 0.02944], within 8.2e-21 */
POLYNOMIAL(pow_log_tail, -0x1.225900ac8ff6ep-55, 0x1.2776c50ef9f2ap-1, 0x1.a61762a719506p-2,
    0x1.484b1440f6bf7p-2, 0x1.0c9a5b712596fp-2, 0x1.c6a20f191a796p-3, 0x1.877e5391046bdp-3,
    0x1.8786ccee5bffdp-3)
/* x^(-1/3) on [0.35, 2.83], within 3.1e-03 */
POLYNOMIAL(inverse_cbrt_seed, 0x1.025c757b71dffp+1, -0x1.333d7d052973ap+1, 0x1.29b2d1ed62705p+1,
    -0x1.3fa0584298dcap+0, 0x1.5a9b50ee69f81p-2, -0x1.28105cd1088fdp-5)
/* sin(r) / r at x = r^2 on [0, 0.6184], within 3.8e-18 */
POLYNOMIAL(sin_ratio, 0x1p+0, -0x1.5555555555548p-3, 0x1.111111110f746p-7, -0x1.a01a019bed905p-13,
    0x1.71de355a0a50ep-19, -0x1.ae5e4ff18dbf2p-26, 0x1.5d8cc309a8d9ep-33)
/* cos(r) at x = r^2 on [0, 0.6184], within 6.2e-17 */
POLYNOMIAL(cos_near_zero, 0x1p+0, -0x1.fffffffffff95p-2, 0x1.555555554ef7ep-5,
    -0x1.6c16c163f700ep-10, 0x1.a019f80b0d583p-16, -0x1.27df3eebe85a9p-22, 0x1.1b897b9e05d5p-29)
/* tan(r) / r at x = r^2 on [0, 0.6184], within 3.3e-19 */
POLYNOMIAL(tan_ratio_above, 0x1p+0, -0x1.112b2de966a32p-3, 0x1.c0e6ad6e29ed6p-9,
    -0x1.2ba80ff3babbdp-16)
POLYNOMIAL(tan_ratio_below, 0x1p+0, -0x1.ddeaec4a08a6ep-2, 0x1.a479395ac0296p-6,
    -0x1.46f442653822bp-12, 0x1.0b71b39d5556cp-21)
/* sin(pi r) / r at x = r^2 on [0, 0.0625], within 3.9e-17 */
POLYNOMIAL(sinpi_ratio, 0x1.921fb54442d18p+1, -0x1.4abbce625bdep+2, 0x1.466bc67750405p+1,
    -0x1.32d2ccda44bcap-1, 0x1.50782795003f9p-4, -0x1.e2f91c9c3373p-8, 0x1.e182d71e41c66p-12)
/* cos(pi r) at x = r^2 on [0, 0.0625], within 6.1e-17 */
POLYNOMIAL(cospi_near_zero, 0x1p+0, -0x1.3bd3cc9be459dp+2, 0x1.03c1f081b0e01p+2,
    -0x1.55d3c7dc3b7fap+0, 0x1.e1f4fb8228d01p-3, -0x1.a6c9c96fe3d04p-6, 0x1.f3dca8dfd6783p-10)
/* (asin(s) - s) / s^3 at x = s^2 on [0, 0.25], within 1.5e-17 */
POLYNOMIAL(asin_tail, 0x1.5555555555387p-3, 0x1.333333336f871p-4, 0x1.6db6db41d5064p-5,
    0x1.f1c72c6cdf479p-6, 0x1.6e89ef8573e3ap-6, 0x1.1c6c270190f4bp-6, 0x1.c6f88d1f6b2a9p-7,
    0x1.8ee43d9f6d373p-7, 0x1.aab74f2071742p-8, 0x1.40af5a509017cp-6, -0x1.0af0d4d66f92fp-6,
    0x1.05ccf9b12a2a6p-5)
/* atan(t) / t at x = t^2 on [0, 1], within 2.8e-17 */
POLYNOMIAL(atan_ratio, 0x1p+0, -0x1.555555555544cp-2, 0x1.999999998410dp-3, -0x1.2492491fa204p-3,
    0x1.c71c709e16072p-4, -0x1.745d0230bdbdp-4, 0x1.3b12b2e5ae794p-4, -0x1.11089ce9cf0c4p-4,
    0x1.e178161dd1c8dp-5, -0x1.ad32b5cea28f5p-5, 0x1.7ee3e84600604p-5, -0x1.4f450118b41edp-5,
    0x1.1715a038f378cp-5, -0x1.a72607a9f63e3p-6, 0x1.162b95b6bf25bp-6, -0x1.2cf6683e5f99ap-7,
    0x1.f96a8463f03e6p-9, -0x1.3128881d835a2p-10, 0x1.d3b7e67ab211fp-13, -0x1.53e3194bfcdc8p-16)
/* erf(a) / a at x = a^2 on [0, 35], within 4.4e-16 */
POLYNOMIAL(erf_ratio_above, 0x1.20dd750429b6bp+0, 0x1.05b1798349807p-2, 0x1.28c41a00b1785p-4,
    0x1.2175db1f0a0efp-7, 0x1.0f23764513b8cp-10, 0x1.4c391f24a4dc4p-14, 0x1.58425c4d81657p-18,
    0x1.0bd8108aea35dp-22, 0x1.3ab31c9025da7p-27, 0x1.1101528b34794p-32, 0x1.cf0454ec14d5fp-39,
    0x1.495276aff0094p-47)
POLYNOMIAL(erf_ratio_below, 0x1p+0, 0x1.1ea0609062361p-1, 0x1.34dea16f338f2p-3,
    0x1.a8ce84d10aadbp-6, 0x1.a07065eedb863p-9, 0x1.33590406a6a07p-12, 0x1.5ee9cf198ce6fp-16,
    0x1.385029253b5cdp-20, 0x1.ac2ddf5ce9fdcp-25, 0x1.b087b8be45155p-30, 0x1.21968efb690d7p-35,
    0x1.f8607a9f8c416p-43, 0x1.837d84b1014f1p-53)
/* erfc(x) e^(x^2) on [0, 27.5], within 7.1e-17 */
POLYNOMIAL(erfc_ratio_above, 0x1p+0, 0x1.186ab449cc77p+1, 0x1.2fe85e1f5758p+1, 0x1.a27fddc4cf26cp+0,
    0x1.8f89075bcea1cp-1, 0x1.111c1e82c79d5p-2, 0x1.0b4ff9c5c1f76p-4, 0x1.6a7b8763c9bbfp-7,
    0x1.37508200f90f7p-10, 0x1.05c8d27c2f579p-14)
POLYNOMIAL(erfc_ratio_below, 0x1p+0, 0x1.a8d96ecbe1511p+1, 0x1.47a64055d1b09p+2,
    0x1.360ea18bacbfcp+2, 0x1.8fe734645bf51p+1, 0x1.709d9d581c956p+0, 0x1.ee0e87a27760fp-2,
    0x1.de1c198b712fap-4, 0x1.4225e58dd3487p-6, 0x1.13e530ebe579fp-9, 0x1.d000397f3615cp-14)
/* x! e^x / (x + GAMMA_SHIFT)^(x + 1/2) on [0, 190], within 7.6e-18 */
POLYNOMIAL(gamma_ratio_above, 0x1p-1, 0x1.a2707dc00f73p-1, 0x1.2636546d31a22p-1,
    0x1.cd978f6df20eep-3, 0x1.b47a4ad04b641p-5, 0x1.f1b5a820bba71p-8, 0x1.3cf86f1bee79ep-11,
    0x1.5c07038322223p-16)
POLYNOMIAL(gamma_ratio_below, 0x1p+0, 0x1.5c8c8ac998616p+1, 0x1.776614241ca56p+1,
    0x1.a7dbc68b4713cp+0, 0x1.132f009ec9ba8p-1, 0x1.9fc0fdd8a4bbp-4, 0x1.556ffa2eb5c13p-7,
    0x1.d9c8ff99c7e33p-12)
/* log(x!) / (x (x - 1)) on [0, 7], within 3.4e-17 */
POLYNOMIAL(lgamma_ratio_above, 0x1.2788cfc6fb619p-1, 0x1.c9f3ae06542d8p+0, 0x1.179147190c67ep+1,
    0x1.57af97e6c5b1p+0, 0x1.c48d41695918ap-2, 0x1.3b815033a5588p-4, 0x1.b2c1be4baa274p-8,
    0x1.fdc36ec21ea1dp-13, 0x1.69c3a4b7ee9a9p-19, 0x1.df1bbb4a2f68cp-30)
POLYNOMIAL(lgamma_ratio_below, 0x1p+0, 0x1.c3137259afd9dp+1, 0x1.40c35691c662ep+2,
    0x1.da5a770742487p+1, 0x1.88a750abfa2f4p+0, 0x1.6e6a6fea9afbdp-2, 0x1.7324f4165b8cep-5,
    0x1.75defb7c437e2p-9, 0x1.3b5da8faa127cp-14, 0x1.2ad4fde12a223p-21)
/* a times what Stirling's formula lacks of lgamma(a), at x = a^-2 on [0, 0.01562], within 2.3e-17
   */
POLYNOMIAL(stirling_tail, 0x1.55555555550b7p-4, -0x1.6c16c13d7a686p-9, 0x1.a018f9afa0885p-11,
    -0x1.377a2f274b4cep-11, 0x1.91c9c83f59468p-11)
#endif
